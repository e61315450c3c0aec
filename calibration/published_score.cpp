#include "calibration/scorecard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <span>

#include "analysis/wording.hpp"
#include "report/text_table.hpp"

namespace heapline {
namespace {

// Below this a published count is the JVM's and the kernel's own noise.
constexpr double least_scored_count = 0.1;

// Less than this is no difference, in a model that samples.
constexpr double least_slowdown = 1.005;

using Rows = std::span<const AssessedScenario>;

// In steps.
std::size_t fit_harness(const PublishedTable& table, Rows rows) {
  std::array<double, longest_harness / harness_step + 1> misfits{};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::vector<Nanoseconds>& times = rows[i].record->ns_with_harness;
    for (std::size_t steps = 0; steps < times.size(); ++steps)
      misfits[steps] += std::abs(std::log(times[steps] / table.rows[i].figures.at(Metric::ns)));
  }
  return std::ranges::min_element(misfits) - misfits.begin();
}

void add_cells(Json& json, const PublishedTable& table, Rows rows, std::size_t harness) {
  json["tables"].push_back({{"name", table.name},
                            {"credit", table.credit},
                            {"cpu", table.cpu},
                            {"profile", table.machine.name},
                            {"fitted_harness_instructions", harness * harness_step}});
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const auto& [scenario, figures] = table.rows[i];
    const ScenarioRecord& row = *rows[i].record;
    if (row.ns_with_harness.empty()) {
      json["notes"].push_back(fmt::format("not scored: {}: {}{}", scenario,
                                          fmt::join(row.skips, "; "),
                                          fmt::join(row.failures, "; ")));
      continue;
    }
    for (const auto& [metric, published] : figures) {
      const double predicted = metric == Metric::ns ? row.ns_with_harness.at(harness)
                                                    : rows[i].mutator.total.predicted.at(metric);
      Json cell{{"table", table.name},
                {"scenario", scenario},
                {"metric", name_of(metric)},
                {"published", published},
                {"predicted", predicted}};
      if (published >= least_scored_count) {
        cell["error"] = predicted / published - 1;
        if (row.plain_lru.contains(metric))
          cell["plain_lru_error"] = row.plain_lru.at(metric) / published - 1;
      }
      json["cells"].push_back(cell);
    }
  }
}

Json median_target(const Json& cells, Metric metric, std::string_view table, double most) {
  const auto median_of = [&](const char* field) {
    std::vector<double> errors;
    for (const Json& cell : cells) {
      if (cell["metric"] != name_of(metric) || !cell.contains(field)) continue;
      if (table.empty() || cell["table"] == table)
        errors.push_back(std::abs(cell[field].get<double>()));
    }
    return errors.empty() ? Json() : Json(boost::math::statistics::median(errors));
  };
  const Json error = median_of("error");
  return {{"target", fmt::format("{}{}{}: median error at most {:.0f}%", table,
                                 table.empty() ? "" : " ", name_of(metric), 100 * most)},
          {"error", error},
          {"plain_lru_error", median_of("plain_lru_error")},
          {"met", !error.is_null() && error <= most}};
}

bool brooks_is_slower(Rows rows, std::size_t harness) {
  std::map<std::uint64_t, Nanoseconds> with_brooks, without;
  for (const AssessedScenario& row : rows) {
    if (row.record->ns_with_harness.empty()) return false;
    const Parameters& keys = row.scenario().parameters;
    Nanoseconds& slowest =
        (keys.word("barrier") == "brooks" ? with_brooks : without)[keys.count("size")];
    slowest = std::max(slowest, row.record->ns_with_harness.at(harness));
  }
  return std::ranges::all_of(with_brooks, [&](const auto& size) {
    return size.second > least_slowdown * without[size.first];
  });
}

std::string percent(const Json& row, const char* field, bool with_sign) {
  if (row.value(field, Json()).is_null()) return "";
  return (with_sign ? wording::signed_percent : wording::percent)(row[field]);
}

}  // namespace

PublishedScore score_published(const std::vector<PublishedTable>& tables, const Assessment& all) {
  Json json{{"findings", nullptr},     {"passes", nullptr},      {"targets", nullptr},
            {"tables", Json::array()}, {"cells", Json::array()}, {"notes", Json::array()}};
  bool is_slower = false;
  Rows rest = all.scenarios;
  for (const PublishedTable& table : tables) {
    const Rows rows = rest.first(table.rows.size());
    rest = rest.subspan(rows.size());
    const std::size_t harness = fit_harness(table, rows);
    add_cells(json, table, rows, harness);
    if (table.name == brooks_table) is_slower = brooks_is_slower(rows, harness);
  }
  const Json& cells = json["cells"];
  Json& targets = json["targets"];
  targets = {median_target(cells, Metric::l1d_fills, "", 0.15),
             median_target(cells, Metric::page_walks, "", 0.15),
             median_target(cells, Metric::ns, brooks_table, 0.25),
             {{"target", "Brooks slower than no read barrier at each size"}, {"met", is_slower}}};
  if (const std::size_t lacking = json["notes"].size(); lacking > 0) {
    // The median of some rows says nothing of the table's.
    for (Json& target : targets) target = {{"target", target["target"]}, {"met", nullptr}};
    json["findings"].push_back(
        fmt::format("No target can be judged, since {} of {} could not be simulated.",
                    wording::counted(lacking, "row"), all.scenarios.size()));
    return {json, Standing::not_judged};
  }
  const auto met =
      std::ranges::count_if(targets, [](const Json& own) { return own["met"] == true; });
  json["passes"] = met == std::ssize(targets);
  json["findings"].push_back(fmt::format(
      "The profiles meet {} of their {} targets on published tables.", met, targets.size()));
  return {json, json["passes"] == true ? Standing::passed : Standing::failed};
}

std::string published_table(const Json& score) {
  TextTable targets;
  for (const Json& target : score.at("targets")) {
    targets.next_row();
    targets.put("target", target.at("target"));
    targets.put_number("profiles", percent(target, "error", false));
    targets.put_number("plain LRU", percent(target, "plain_lru_error", false));
    targets.put("outcome", target.at("met").is_null() ? "not judged"
                           : target.at("met") == true ? "met"
                                                      : "missed");
  }
  std::string text = score.at("findings").at(0).get<std::string>() + '\n';
  for (const Json& note : score.at("notes")) text += note.get<std::string>() + '\n';
  text += '\n' + targets.text();
  for (const Json& table : score.at("tables")) {
    TextTable cells;
    for (const Json& cell : score.at("cells")) {
      if (cell.at("table") != table.at("name")) continue;
      cells.next_row();
      cells.put("scenario", cell.at("scenario"));
      cells.put("metric", cell.at("metric"));
      for (const char* field : {"published", "predicted"})
        cells.put_number(field, fmt::format("{:.2f}", cell.at(field).get<double>()));
      cells.put_number("error", percent(cell, "error", true));
      cells.put_number("plain LRU", percent(cell, "plain_lru_error", true));
    }
    const auto field = [&](const char* name) { return table.at(name).get<std::string>(); };
    text += fmt::format(
        "\n{} ({}; {})\nProfile {}. Each predicted ns has {} instructions for the harness, "
        "fitted.\n{}",
        field("name"), field("credit"), field("cpu"), field("profile"),
        table.at("fitted_harness_instructions").dump(), cells.text());
  }
  return text + fmt::format("\nA published count below {} is noise, and is not scored.\n",
                            least_scored_count);
}

}  // namespace heapline
