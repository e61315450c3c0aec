#include "report/outputs.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "analysis/gates.hpp"
#include "support/text.hpp"

namespace heapline {
namespace {

template <class Value>
Json by_name(const std::map<Metric, Value>& values, const auto& json_of) {
  Json object = Json::object();
  for (const auto& [metric, value] : values) object[spec_of(metric).name] = json_of(value);
  return object;
}

Json measured_json(const Measured& measured) {
  Json json{{"value", measured.value},
            {"low", measured.low},
            {"high", measured.high},
            {"source", measured.source}};
  if (measured.standard_error > 0) json["standard_error"] = measured.standard_error;
  if (!measured.caveat.empty()) json["caveat"] = measured.caveat;
  return json;
}

void add_verdicts(Json& json, const Figures& figures) {
  const auto word = [](auto value) { return name_of(value); };
  const auto ends = [](const Span& span) { return Json{{"low", span.low}, {"high", span.high}}; };
  if (!figures.predicted_ranges.empty())
    json["predicted_range"] = by_name(figures.predicted_ranges, ends);
  json["verdict"] = by_name(figures.verdicts, word);
  if (!figures.tolerances.empty()) json["tolerance"] = by_name(figures.tolerances, std::identity{});
  if (!figures.effects.empty()) json["effect"] = by_name(figures.effects, word);
  if (!figures.depends_on_form.empty())
    json["depends_on_form"] = by_name(figures.depends_on_form, ends);
}

void add_expectations(Json& json, const AssessedScenario& own, const Assessment& all) {
  for (std::size_t i = 0; i < own.expectations.size(); ++i) {
    const auto& [bound, outcome, text] = own.expectations[i];
    Json& entry = json["expectations"][i];
    entry["outcome"] = outcome_names[static_cast<std::size_t>(outcome)];
    entry["text"] = text;
    if (bound && is_deferred(*bound, own, all)) entry["deferred"] = Json(entry["bound"]);
  }
}

class ExplanationRows {
 public:
  void add_scenario(const Json& scenario) {
    keys_ = {{"kernel", scenario.at("kernel")}};
    keys_.update(scenario.at("params"));
    const Json& explanation = scenario.at("explanation");
    keys_["part"] = "operation";
    for (const Json& sentence : explanation.at("sentences")) add("sentence", {{"text", sentence}});
    add_part(scenario, explanation);
    for (const char* part : {"collector", "first_calls"}) {
      if (!explanation.contains(part)) continue;
      keys_["part"] = part;
      add_part(scenario.at(part), explanation.at(part));
    }
    keys_["part"] = explanation.contains("first_calls") ? "first_calls" : "operation";
    add_each("listing", explanation, "listing");
  }

  Json rows = Json::array();

 private:
  void add(const char* section, Json fields) {
    Json& row = rows.emplace_back(keys_);
    row["section"] = section;
    fields.erase("sites");
    // `size` is also a key of a kernel.
    for (const auto& [key, value] : fields.items()) {
      row[key == "name" ? "site" : key == "size" ? "cache_bytes" : key] = value;
    }
  }

  void add_each(const char* section, const Json& object, const char* key,
                const Json& more = Json::object()) {
    if (!object.contains(key)) return;
    for (Json fields : object.at(key)) {
      fields.update(more);
      add(section, std::move(fields));
    }
  }

  void add_part(const Json& figures, const Json& causes) {
    add_each("site", figures, "sites");
    if (!causes.contains("miss_classes")) return;
    for (const auto& [level, misses] : causes.at("miss_classes").items()) {
      add("miss_classes", misses);
      rows.back()["level"] = level;
      add_each("site_miss_classes", misses, "sites", {{"level", level}});
    }
    if (causes.contains("line_use")) {
      add("line_use", causes.at("line_use"));
      add_each("site_line_use", causes.at("line_use"), "sites");
    }
    for (const char* curve : {"miss_ratio_curve", "code_miss_ratio_curve"})
      add_each(curve, causes, curve);
  }

  Json keys_;
};

void drop_samples(Json& json) {
  if (!json.is_object()) return;
  for (const char* key : {"samples", "set_aside", "sites", "paired", "twin", "by_draw", "swings"})
    json.erase(key);
  for (Json& member : json) drop_samples(member);
}

// A name could otherwise start a line of its own, or a directive.
std::string tap_text(const std::string& text) {
  return boost::replace_all_copy(printable(text), "#", "\\#");
}

Json to_json(const Figures& figures) {
  Json json{{"predicted", by_name(figures.predicted, std::identity{})},
            {"measured", by_name(figures.measured, measured_json)}};
  add_verdicts(json, figures);
  return json;
}

Json scenario_json(const AssessedScenario& own, const Assessment& all) {
  const ScenarioRecord& record = *own.record;
  Json json{{"kernel", nullptr},
            {"params", nullptr},
            {"status", !own.faults().empty() ? "failed"
                       : own.ran()           ? "done"
                                             : "skipped"}};
  Json recorded = to_json(record);
  for (const auto& [key, value] : recorded.items()) json[key] = std::move(value);
  for (const Part part : all_parts) {
    const bool is_main = part == record.main_part();
    if (!is_main && record.parts[part].empty()) continue;
    Json& place = is_main ? json : json[name_of(part)];
    add_verdicts(place, own[part].total);
    if (!own[part].minus_baseline.empty() || (is_main && own.baseline))
      place["minus_baseline"] = to_json(own[part].minus_baseline);
  }
  if (own.baseline) json["minus_baseline"]["baseline"] = *own.baseline;
  for (std::size_t i = 0; i < record.asides.size(); ++i) {
    const auto figures = own.apart.find(record.asides[i].kind);
    if (figures != own.apart.end()) json["apart"][i].update(to_json(figures->second));
  }
  add_expectations(json, own, all);
  Json added;
  const auto extend = [&](Json& place, const char* list, const Texts& whole, const Texts& stored) {
    if (whole.size() == stored.size()) return;
    place[list] = whole;
    added[list] = whole.size() - stored.size();
  };
  extend(json, "skips", own.skips, record.skips);
  extend(json, "failures", own.failures, record.failures);
  extend(json, "notes", own.notes, record.notes);
  if (record.explanation)
    extend(json["explanation"], "sentences", own.sentences, record.explanation->sentences);
  if (!added.empty()) json[assessed_key] = added;
  return json;
}

}  // namespace

Json results_json(const Assessment& all) {
  Json json{{"format", nullptr}, {"findings", all.findings}};
  json.update(heading_json(*all.run));
  if (all.run->provenance.measured_on) {
    Json& shares = json["provenance"]["huge_page_shares"] = Json::array();
    for (const ScenarioRecord& record : all.run->scenarios)
      shares.push_back(record.executed ? Json(record.executed->huge_page_share) : Json());
  }
  Json& scenarios = json["scenarios"] = Json::array();
  for (const AssessedScenario& own : all.scenarios) scenarios.push_back(scenario_json(own, all));
  return json;
}

Json scenario_rows(const Json& results) {
  Json rows = Json::array();
  for (Json scenario : results.at("scenarios")) {
    Json& row = rows.emplace_back(Json{{"kernel", scenario["kernel"]}});
    row.update(scenario["params"]);
    for (const char* detail : {"params", "expectations", "explanation", assessed_key})
      scenario.erase(detail);
    if (scenario.contains("apart")) {
      for (Json aside : std::exchange(scenario["apart"], {})) {
        const std::string name = aside["name"];
        aside.erase("name");
        scenario["apart"][name] = std::move(aside);
      }
    }
    drop_samples(scenario);
    row.update(scenario);
  }
  return rows;
}

Json explanation_rows(const Json& results) {
  ExplanationRows rows;
  for (const Json& scenario : results.at("scenarios")) rows.add_scenario(scenario);
  for (Json& row : rows.rows) drop_samples(row);
  return std::move(rows.rows);
}

std::string results_tap(const Assessment& all) {
  Texts dropped = all.run->notes;
  std::erase_if(dropped, [](const std::string& note) { return !note.ends_with(dropped_mark); });
  std::string text = fmt::format("1..{}\n", all.scenarios.size() + dropped.size());
  std::size_t number = 1;
  const auto comment = [&](const std::string& line) { text += "# " + printable(line) + '\n'; };
  std::ranges::for_each(all.findings, comment);
  for (const AssessedScenario& own : all.scenarios) {
    const bool failed = !own.faults().empty();
    const Texts gaps = own.gaps();
    text += fmt::format("{} {} - {}{}\n", failed ? "not ok" : "ok", number++,
                        tap_text(all.labels.name_of(own.scenario())),
                        failed || gaps.empty() ? "" : " # SKIP " + printable(gaps.front()));
    std::ranges::for_each(own.failures, comment);
    for (const Expectation& expectation : own.expectations) comment(expectation.text);
  }
  for (const std::string& note : dropped) {
    const std::string where = printable(note.substr(0, note.size() - dropped_mark.size()));
    text += fmt::format("ok {} # SKIP {}: --set leaves this expectation no scenario\n", number++,
                        where);
  }
  return text;
}

}  // namespace heapline
