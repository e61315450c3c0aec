#include "report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "analysis/sentences.hpp"
#include "analysis/wording.hpp"
#include "report/object_shapes.hpp"
#include "report/page_text.hpp"

namespace heapline {
namespace {

Json drawn_figure(const Figures& figures, Metric metric) {
  Json json = Json::object();
  for (const auto& [key, values] : {std::pair{"predicted", &figures.predicted},
                                    {"predicted_share", &figures.predicted_shares},
                                    {"measured_share", &figures.measured_shares},
                                    {"tolerance", &figures.tolerances}}) {
    if (values->contains(metric)) json[key] = values->at(metric);
  }
  if (const auto measured = wording::found_in(figures.measured, metric)) {
    json.update({{"measured", measured->value},
                 {"low", measured->low},
                 {"high", measured->high},
                 {"source", measured->source}});
    if (!measured->caveat.empty()) json["caveat"] = measured->caveat;
  }
  if (const auto verdict = wording::found_in(figures.verdicts, metric))
    json.update({{"verdict", name_of(*verdict)}, {"gap", figures.gap_in(metric)}});
  if (figures.effects.contains(metric)) json["effect"] = figures.answer_for(metric);
  if (const auto range = wording::found_in(figures.predicted_ranges, metric))
    json.update({{"predicted_low", range->low}, {"predicted_high", range->high}});
  return json;
}

// The metrics to show come first, in their order.
Json drawn_figures(const Figures& figures) {
  Json json = Json::object();
  for (const Metric metric : figures.shown_metrics()) {
    Json& figure = json[spec_of(metric).name] = drawn_figure(figures, metric);
    if (!figures.is_zero(metric)) figure["shown"] = true;
  }
  for (const auto& entry : figures.predicted)
    json.emplace(spec_of(entry.first).name, drawn_figure(figures, entry.first));
  return json;
}

Json drawn_part(const AssessedScenario& own, Part part, const Json& stored) {
  const ScenarioRecord& record = *own.record;
  Json json{{"name", boost::replace_all_copy(std::string(name_of(part)), "_", " ")},
            {"total", drawn_figures(own[part].total)},
            {"difference", drawn_figures(own[part].minus_baseline)},
            {"sites", Json::array()}};
  for (const auto& [site, figures] : own[part].sites)
    json["sites"].push_back({{"name", site}, {"figures", drawn_figures(figures)}});
  const std::string causes = part == record.main_part() ? "" : fmt::format("/{}", name_of(part));
  for (const char* key : {"miss_classes", "miss_ratio_curve", "code_miss_ratio_curve"}) {
    const Json::json_pointer place(fmt::format("/explanation{}/{}", causes, key));
    if (stored.contains(place)) json[key] = stored.at(place);
  }
  return json;
}

Json drawn_scenario(const AssessedScenario& own) {
  const ScenarioRecord& record = *own.record;
  const std::string_view kernel = own.scenario().kernel->name;
  Json json{{"label", own.label},
            {"unit", record.is_cycle() ? "whole cycle" : "operation"},
            {"settings", {{"kernel", {{"value", kernel}, {"text", kernel}}}}},
            {"tags", Json::array()},
            {"faults", own.faults()},
            {"sentences", own.sentences},
            {"facts", Json::object()}};
  if (own.baseline) json["baseline"] = *own.baseline;
  json["apart"] = Json::array();
  for (const auto& [kind, figures] : own.apart)
    json["apart"].push_back({{"name", words_for(kind)}, {"figures", drawn_figures(figures)}});
  for (const auto& [key, value] : own.scenario().parameters)
    json["settings"][key] = {{"value", to_json(value)}, {"text", value_text(own.scenario(), key)}};
  if (!own.faults().empty()) json["tags"].push_back("failed");
  if (!own.skips.empty()) json["tags"].push_back("skipped");
  json["notes"] = own.gaps();
  for (const std::string& note : own.notes) json["notes"].push_back(note);
  for (const BenchmarkCheck& check : record.checks) {
    json["notes"].push_back(check.text);
    json["tags"].push_back(check.name);
  }
  const Json stored = to_json(record);
  for (const Part part : all_parts) {
    if (part == record.main_part() || !record.parts[part].empty())
      json["parts"].push_back(drawn_part(own, part, stored));
  }
  for (const char* key : {"footprint", "slow_paths", "sim", "native", "absent"}) {
    if (stored.contains(key)) json["facts"][key] = stored.at(key);
  }
  return json;
}

Json drawn_run(const Assessment& all) {
  Json json = heading_json(*all.run);
  json["findings"] = all.findings;
  json["baseline"] = {{"name", all.baseline_name}, {"settings", all.baseline_settings}};
  if (!all.model_match.empty() && std::ranges::count(all.findings, all.model_match) == 0)
    json["model_match"] = all.model_match;
  for (const char* list : {"costs", "checks", "remarks", "time_parts", "scenarios"})
    json[list] = Json::array();
  for (const Cost& cost : all.costs)
    json["costs"].push_back(
        {{"title", cost.title}, {"sentences", cost.sentences}, {"scenario", cost.scenario}});
  for (const auto& [list, remarks] : {std::pair{"checks", &all.checks}, {"remarks", &all.notes}}) {
    for (const Remark& remark : *remarks)
      json[list].push_back({{"text", all.text_of(remark)}, {"scenarios", remark.scenarios}});
  }
  for (const std::string_view name : metric_names()) {
    const MetricSpec& spec = spec_of(stored_metric(name));
    json["metrics"][spec.name] = {{"words", spec.words},
                                  {"is_code", spec.kind == MetricKind::code}};
  }
  for (const Metric metric : time_metrics) {
    if (metric != Metric::ns) json["time_parts"].push_back(name_of(metric));
  }
  json["objects"] = object_shapes(*all.run);
  for (const AssessedScenario& own : all.scenarios)
    json["scenarios"].push_back(drawn_scenario(own));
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
