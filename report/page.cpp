#include "report/page.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "report/object_shapes.hpp"
#include "report/outputs.hpp"
#include "report/page_text.hpp"

namespace heapline {
namespace {

Json drawn_figures(const Figures& figures) {
  Json json = to_json(figures);
  Json& shown = json["shown"] = Json::array();
  for (const Metric metric : figures.shown_metrics()) shown.push_back(name_of(metric));
  for (const auto& [metric, share] : figures.predicted_shares)
    json["predicted_share"][spec_of(metric).name] = share;
  for (const auto& [metric, share] : figures.measured_shares)
    json["measured_share"][spec_of(metric).name] = share;
  for (const auto& entry : figures.verdicts)
    json["gap"][spec_of(entry.first).name] = figures.gap_in(entry.first);
  return json;
}

Json drawn_scenario(const AssessedScenario& own) {
  Json json{{"kernel", own.scenario().kernel->name},
            {"label", own.label},
            {"settings", Json::object()},
            {"baseline", own.baseline ? Json(*own.baseline) : Json()},
            {"faults", own.faults()},
            {"gaps", own.gaps()},
            {"notes", own.notes},
            {"sentences", own.sentences},
            {"parts", Json::object()}};
  for (const auto& [key, value] : own.scenario().parameters)
    json["settings"][key] = {{"value", to_json(value)}, {"text", value_text(own.scenario(), key)}};
  for (const Part part : all_parts) {
    if (own.record->parts[part].empty()) continue;
    Json sites = Json::object();
    for (const auto& [site, figures] : own[part].sites) sites[site] = drawn_figures(figures);
    json["parts"][name_of(part)] = {{"total", drawn_figures(own[part].total)},
                                    {"minus_baseline", drawn_figures(own[part].minus_baseline)},
                                    {"sites", std::move(sites)}};
  }
  Json record = to_json(*own.record);
  for (const char* key :
       {"footprint", "slow_paths", "absent", "sim", "native", "checks", "explanation"}) {
    if (record.contains(key)) json[key] = std::move(record[key]);
  }
  return json;
}

Json drawn_run(const Assessment& all) {
  Json json = heading_json(*all.run);
  json["findings"] = all.findings;
  json["model_match"] = all.model_match;
  json["swept_keys"] = all.labels.swept_keys();
  for (const char* list : {"costs", "checks", "remarks", "metrics"}) json[list] = Json::array();
  for (const Cost& cost : all.costs)
    json["costs"].push_back(
        {{"title", cost.title}, {"sentences", cost.sentences}, {"scenario", cost.scenario}});
  for (const auto& [list, remarks] : {std::pair{"checks", &all.checks}, {"remarks", &all.notes}}) {
    for (const Remark& remark : *remarks)
      json[list].push_back({{"text", all.text_of(remark)}, {"scenarios", remark.scenarios}});
  }
  for (const std::string_view name : metric_names()) {
    const MetricSpec& spec = spec_of(stored_metric(name));
    json["metrics"].push_back({{"name", name}, {"words", spec.words}, {"floor", spec.floor}});
  }
  json["objects"] = object_shapes(*all.run);
  Json& scenarios = json["scenarios"] = Json::array();
  for (const AssessedScenario& own : all.scenarios) scenarios.push_back(drawn_scenario(own));
  return json;
}

}  // namespace

std::string page_of(const Assessment& all) {
  // With no "<" in it, nothing that users wrote can end the script element or open a comment.
  const std::string data = boost::replace_all_copy(json_line(drawn_run(all)), "<", "\\u003c");
  return fmt::format(fmt::runtime(page_text::page), fmt::arg("style", page_text::style),
                     fmt::arg("data", data), fmt::arg("chart_js", page_text::chart_js),
                     fmt::arg("script", page_text::script));
}

bool is_page(std::string_view start) {
  return start.starts_with("<!DOCTYPE html>") &&
         start.find("<title>heapline report</title>") != std::string_view::npos;
}

}  // namespace heapline
