#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/runs.hpp"
#include "report/text_table.hpp"
#include "support/compressed_input.hpp"
#include "support/text.hpp"

namespace heapline::commands::counters {

struct Options {
  std::filesystem::path report;
  ImportFlags import;
  bool intervals = false;
};

void add_flags(CLI::App& command, Options& options) {
  command.add_option("FILE", options.report, "Plain or compressed; - is standard input")
      ->required();
  options.import.add_to(command, false);
  command.add_flag("--intervals", options.intervals, "Show each interval, not their sum");
}

using reports::CounterRun, reports::EventCount, reports::ReportedMetrics;

// A count has no ".0".
Json count_json(double value) {
  const bool whole = value == std::floor(value) && std::abs(value) < 0x1p63;
  return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

Json event_json(const EventCount& count) {
  Json json{{"value", count.value ? count_json(*count.value) : Json()}};
  if (!count.unit.empty()) json["unit"] = count.unit;
  if (!count.value) {
    json["missing"] = count.missing;
    return json;
  }
  if (const Interval interval = count.interval(); interval.low < interval.high) {
    json["low"] = count_json(interval.low);
    json["high"] = count_json(interval.high);
  }
  if (count.rounding > 0) json["rounding"] = count_json(count.rounding);
  if (count.order_of_magnitude) json["order_of_magnitude"] = true;
  if (count.error) json["error"] = *count.error;
  if (count.spread_percent) json["spread_percent"] = *count.spread_percent;
  if (count.running_percent) json["running_percent"] = *count.running_percent;
  if (count.weight) json["averaged"] = true;
  return json;
}

Json run_json(const CounterRun& run, const ReportedMetrics& metrics) {
  Json json{{"name", run.name}, {"params", Json::object()}, {"per_operation", run.per_operation()}};
  for (const auto& [key, value] : run.params) json["params"][key] = value;
  if (!run.statistic.empty()) json["statistic"] = run.statistic;
  if (!run.time.empty()) json["time"] = run.time;
  if (run.intervals > 0) json["intervals"] = run.intervals;
  if (run.repeats > 0) json["repeats"] = run.repeats;
  if (!run.gap.empty()) json["incomplete"] = run.gap;
  for (const EventCount& count : run.events) json["events"][count.name] = event_json(count);
  Json& mapped = json["metrics"] = Json::object();
  for (const auto& [metric, sum] : metrics.values) {
    Json& entry = mapped[std::string(name_of(metric))] = {{"value", count_json(sum.value)},
                                                          {"low", count_json(sum.low)},
                                                          {"high", count_json(sum.high)},
                                                          {"events", sum.events}};
    if (!sum.caveat.empty()) entry["caveat"] = sum.caveat;
  }
  return json;
}

std::string params_text(const CounterRun& run) {
  std::string text;
  for (const auto& [key, value] : run.params)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", key, value);
  return text;
}

void add_event_rows(const CounterRun& run, std::size_t number, Json& rows) {
  for (const EventCount& count : run.events) {
    Json& row = rows.emplace_back(Json{{"run", number},
                                       {"name", run.name},
                                       {"params", params_text(run)},
                                       {"time", run.time},
                                       {"event", count.name}});
    row.update(event_json(count));
    if (!count.value) row["value"] = "";  // a null would take its column with it
  }
}

std::string run_heading(const CounterRun& run, std::size_t number) {
  std::string heading = fmt::format("run {}", number);
  const std::string name(trimmed(run.name + ' ' + params_text(run)));
  if (!name.empty()) heading += ": " + name;
  if (!run.time.empty()) heading += ", at " + run.time;
  if (run.intervals > 1) heading += fmt::format(", sum of {} intervals", run.intervals);
  if (run.repeats > 1 && run.is_estimate()) heading += fmt::format(", mean of {}", run.repeats);
  return printable(heading);
}

std::string run_table(const CounterRun& run, const ReportedMetrics& metrics) {
  TextTable events;
  for (const EventCount& count : run.events) {
    events.next_row();
    events.put("event", count.name);
    events.put("value", count.value ? figure_text(*count.value) : "-", Align::right);
    events.put("error", count.value ? reach_text(count.interval()) : "", Align::right);
    events.put("unit", count.unit);
    const bool multiplexed = count.running_percent.value_or(100) < 100;
    events.put("running", multiplexed ? fmt::format("{:.2f}%", *count.running_percent) : "",
               Align::right);
    events.put("note", count.weight && run.intervals > 1 ? "mean" : count.missing);
  }
  if (metrics.values.empty()) return events.text();
  TextTable mapped;
  for (const auto& [metric, sum] : metrics.values) {
    mapped.next_row();
    mapped.put("metric", std::string(name_of(metric)));
    mapped.put(run.per_operation() ? "per operation" : "total", figure_text(sum.value),
               Align::right);
    mapped.put("from", sum.events);
    mapped.put("but", sum.caveat);
  }
  return events.text() + '\n' + mapped.text();
}

Exit act(const Options& options, const Output& output) {
  const std::optional<reports::CpuFamily> family = options.import.checked().family;
  CompressedInput input(options.report);
  reports::CounterReport report =
      reports::read_counter_report(input.read_rest(reports::longest_report), input.name(),
                                   {options.intervals, options.import.scope});

  std::string table = fmt::format("{}: a report by {}\n", input.name(), report.tool);
  Json runs = Json::array();
  Json rows = Json::array();
  std::set<std::string> need_family;
  for (std::size_t number = 1; const CounterRun& run : report.runs) {
    ReportedMetrics metrics = reports::metrics_of(run, family);
    need_family.merge(metrics.need_family);
    if (output.format == "json") runs.push_back(run_json(run, metrics));
    if (output.format == "csv") add_event_rows(run, number, rows);
    if (output.format == "table")
      table += fmt::format("\n{}\n\n{}", run_heading(run, number), run_table(run, metrics));
    ++number;
  }
  if (!need_family.empty()) {
    report.notes.push_back(fmt::format(
        "what these events count depends on the CPU, so they give no metric yet: {}; {}",
        fmt::join(need_family, ", "), reports::ask_for_family()));
  }
  Json json{{"file", input.name()},
            {"tool", report.tool},
            {"scopes", report.scopes},
            {"notes", report.notes}};
  json["runs"] = std::move(runs);
  output.print(table, json, rows);
  std::ranges::for_each(report.notes, tell);
  return Exit::done;
}

const Command command("counters", "Read a report of perf stat, PCM, JMH or Google Benchmark",
                      usual_formats, add_flags, act);

}  // namespace heapline::commands::counters
