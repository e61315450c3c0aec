#include "report/outputs.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace heapline {
namespace {

Json interval_json(const Interval& interval) {
  return {{"value", interval.value}, {"low", interval.low}, {"high", interval.high}};
}

Json figure_json(const ComparedFigure& figure) {
  Json json = interval_json(figure);
  json["arm"] = figure.is_predicted ? "predicted" : "measured";
  json["source"] = figure.source;
  if (!figure.caveat.empty()) json["caveat"] = figure.caveat;
  return json;
}

Json compared_json(const ComparedMetric& compared) {
  return {{"metric", compared.name},
          {"a", figure_json(compared.a)},
          {"b", figure_json(compared.b)},
          {"difference", interval_json(compared.difference)},
          {"percent", compared.share ? Json(100 * *compared.share) : Json()},
          {"verdict", compared.verdict ? Json(name_of(*compared.verdict)) : Json()}};
}

// Two predictions have some thirty metrics in common, most of them 0 or variants of one another.
bool deserves_a_row(const ComparedMetric& compared) {
  if (compared.a.value == 0 && compared.b.value == 0) return false;
  return !compared.a.is_predicted || !compared.b.is_predicted ||
         spec_of(compared.metric).is_headline;
}

}  // namespace

std::string comparison_text(const RunComparison& comparison, const View& view) {
  TextTable table;
  for (const ComparedPair& pair : comparison.pairs) {
    std::string label = pair.label;
    for (const ComparedMetric& compared : pair.metrics) {
      if (!view.details && !deserves_a_row(compared)) continue;
      table.next_row();
      table.put("scenario", std::exchange(label, ""));
      table.put("metric", compared.name);
      for (const auto& [side, figure] : {std::pair{"A", &compared.a}, {"B", &compared.b}}) {
        table.put_number(side, figure_text(figure->value));
        table.put_number(fmt::format("{} error", side), reach_text(*figure));
      }
      table.put_number("change",
                       compared.share ? fmt::format("{:+.1f}%", 100 * *compared.share) : "");
      table.put("verdict", compared.verdict ? std::string(name_of(*compared.verdict)) : "unlike");
      table.put("A from", compared.a.source);
      table.put("B from", compared.b.source);
    }
  }
  Document document(view);
  document.sentences(comparison.findings);
  document.table("", table);
  document.sentences({fmt::format("A is {}, and B is {}. Figures are for one operation.",
                                  comparison.a, comparison.b)});
  return document.text();
}

Json comparison_json(const RunComparison& comparison) {
  Json json{{"findings", comparison.findings},
            {"a", comparison.a},
            {"b", comparison.b},
            {"tolerance_percent", 100 * comparison.tolerance}};
  if (comparison.standing) json["passed"] = comparison.standing == Standing::passed;
  json["failures"] = comparison.failures;
  json["unmatched"] = {{"a", comparison.unmatched_a}, {"b", comparison.unmatched_b}};
  json["notes"] = comparison.notes;
  for (const ComparedPair& pair : comparison.pairs) {
    Json& entry = json["pairs"].emplace_back(Json{{"params", Json::object()}});
    for (const auto& [key, value] : pair.params) entry["params"][key] = to_text(value);
    if (!pair.lacking.empty()) entry["b_lacks"] = pair.lacking;
    for (const ComparedMetric& compared : pair.metrics)
      entry["metrics"].push_back(compared_json(compared));
  }
  return json;
}

Json comparison_rows(const RunComparison& comparison) {
  Json rows = Json::array();
  for (const ComparedPair& pair : comparison.pairs) {
    for (const ComparedMetric& compared : pair.metrics)
      rows.emplace_back(Json{{"scenario", pair.label}}).update(compared_json(compared));
  }
  return rows;
}

}  // namespace heapline
