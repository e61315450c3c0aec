#include "calibration/scorecard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/wording.hpp"
#include "report/text_table.hpp"

namespace heapline {
namespace {

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json cell_json(const Cell& cell, const Assessment& all) {
  return {{"scenario", all.labels.name_of(all.scenarios[cell.scenario].scenario())},
          {"predicted", cell.predicted},
          {"measured", cell.measured.value},
          {"standard_error", cell.measured.standard_error},
          {"verdict", name_of(cell.verdict)},
          {"culprit", cell.culprit}};
}

Json metric_json(const MetricScore& score, const Scorecard& card, const Assessment& all) {
  Json row{{"metric", name_of(score.metric)},
           {"source", score.cells.front().measured.source},
           {"cells", score.cells.size()},
           {"large_cells", score.large_cells},
           {"median_error", or_null(score.median_error)},
           {"worst_error", score.worst ? Json(score.worst->error()) : Json()},
           {"share_close", score.share_close},
           {"spread", or_null(score.median_spread)},
           {"agrees", score.verdicts[0]},
           {"differs", score.verdicts[1]},
           {"inconclusive", score.verdicts[2]},
           {"target", !score.is_resolved()   ? "unresolved"
                      : score.meets_target() ? "met"
                                             : "missed"}};
  const auto plain = std::ranges::find(card.plain_scores, score.metric, &MetricScore::metric);
  if (plain != card.plain_scores.end()) {
    row["plain_lru"] = {{"median_error", or_null(plain->median_error)},
                        {"share_close", plain->share_close}};
  }
  if (score.worst) row["worst"] = cell_json(*score.worst, all);
  return row;
}

Texts notes_on(const Scorecard& card, const Assessment& all) {
  Texts notes;
  for (const std::string& scenario : card.unscored) notes.push_back("not scored: " + scenario);
  if (const auto unsteady = std::ranges::count(all.run->scenarios, false, is_steady_enough)) {
    notes.push_back(fmt::format(
        "the machine is noisy: after extra repeats, {} of {} scenarios still have a spread above "
        "the target",
        unsteady, all.scenarios.size()));
  }
  return notes;
}

Texts findings_on(const Scorecard& card, const std::string& model) {
  Words missed;
  for (const MetricScore& score : card.scores) {
    if (score.is_resolved() && !score.meets_target()) missed.push_back(name_of(score.metric));
  }
  Texts findings{fmt::format("The model {} {}{}.", model,
                             card.standing == Standing::passed ? "meets every target"
                             : card.standing == Standing::failed
                                 ? "misses the target for "
                                 : "misses no target, but not all could be judged",
                             fmt::join(missed, ", "))};
  if (!card.not_judged.empty())
    findings.push_back(
        fmt::format("Not predicted, or too noisy to judge: {}.", fmt::join(card.not_judged, ", ")));
  if (!card.unscored.empty())
    findings.push_back(
        fmt::format("Not scored, among others in the notes: {}.", card.unscored.front()));
  return findings;
}

std::string percent(const Json& share) { return share.is_null() ? "" : wording::percent(share); }

}  // namespace

Json scorecard_json(const Scorecard& card, const Assessment& all) {
  const std::string& model = all.run->machines.at(0).name;
  const Provenance& provenance = all.run->provenance;
  Json json{
      {"findings", findings_on(card, model)},
      {"model", model},
      {"measured_on", provenance.measured_on.value_or(Machine{}).cpu_model},
      {"started", provenance.started},
      {"scenarios", all.scenarios.size()},
      {"passes",
       card.standing == Standing::not_judged ? Json() : Json(card.standing == Standing::passed)},
      {"metrics", Json::array()},
      {"not_judged", card.not_judged},
      {"notes", notes_on(card, all)}};
  for (const MetricScore& score : card.scores) {
    json["metrics"].push_back(metric_json(score, card, all));
    for (const Cell& cell : score.cells) {
      json["cells"][std::string(name_of(score.metric))].push_back(cell_json(cell, all));
    }
  }
  return json;
}

std::string scorecard_table(const Json& card) {
  TextTable table;
  std::string worst_cases;
  for (const Json& row : card.at("metrics")) {
    const std::string metric = row.at("metric");
    const auto put = [&](std::string_view column, const std::string& text) {
      table.put(column, text, Align::right);
    };
    table.next_row();
    table.put("metric", metric);
    table.put("source", row.at("source"));
    put("cells", fmt::format("{} ({})", row.at("cells").dump(), row.at("large_cells").dump()));
    put("median", percent(row.at("median_error")));
    put("worst", percent(row.at("worst_error")));
    put("close", percent(row.at("share_close")));
    put("spread", percent(row.at("spread")));
    for (const char* verdict : {"agrees", "differs", "inconclusive"})
      put(verdict, row.at(verdict).dump());
    table.put("target", row.at("target"));
    if (row.contains("plain_lru")) {
      put("LRU median", percent(row["plain_lru"].at("median_error")));
      put("LRU close", percent(row["plain_lru"].at("share_close")));
    }
    if (!row.contains("worst")) continue;
    const Json& worst = row["worst"];
    worst_cases +=
        fmt::format("  {}: {}\n      predicted {:.2f}, measured {:.2f}; {}\n", metric,
                    worst.at("scenario").get<std::string>(), worst.at("predicted").get<double>(),
                    worst.at("measured").get<double>(), worst.at("culprit").get<std::string>());
  }
  std::string text = fmt::format(
      "{}\n{} scenarios, measured on {}.\n\n{}\n"
      "median, worst  error, over the cells in brackets: those with {} misses an operation or "
      "more\n"
      "close          cells within {:.0f}% or {} misses\n"
      "spread         the measurement's own standard error, at the median\n"
      "target         a median of {:.0f}% and {:.0f}% close; for ns, a median of {:.0f}%\n"
      "LRU            the same geometry with no policies, prefetchers or walks\n\nWorst cases\n{}",
      fmt::join(card.at("findings").get<Texts>(), "\n"), card.at("scenarios").dump(),
      card.at("measured_on").get<std::string>(), table.text(), fewest_misses, 100 * close_share,
      close_misses, 100 * miss_target, 100 * close_cells, 100 * time_target, worst_cases);
  for (const Json& note : card.at("notes"))
    text += fmt::format("note: {}\n", note.get<std::string>());
  return text;
}

}  // namespace heapline
