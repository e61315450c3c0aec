#include <nlohmann/json.hpp>

#include "importers/perf_runs.hpp"

namespace heapline::reports {
namespace {

// perf formats bare numbers in the user's locale, and some versions leave the last brace out.
std::string mended_perf_record(std::string_view line) {
  std::string record(trimmed(line));
  bool quoted = false;
  for (std::size_t i = 1; i + 1 < record.size(); ++i) {
    if (record[i] == '"' && record[i - 1] != '\\') quoted = !quoted;
    const bool between_digits = is_digits({&record[i - 1], 1}) && is_digits({&record[i + 1], 1});
    if (!quoted && record[i] == ',' && between_digits) record[i] = '.';
  }
  if (record.ends_with(',')) record.back() = '}';
  return record;
}

PerfReading json_reading(const Json& record) {
  PerfReading reading{.time = number_at(record, "interval"),
                      .event = text_at(record, "event"),
                      .unit = text_at(record, "unit"),
                      .count = text_at(record, "counter-value"),
                      .spread_percent = number_at(record, "variance"),
                      .running_percent = number_at(record, "pcnt-running"),
                      .running_time = number_at(record, "event-runtime")};
  // No digits are grouped here.
  if (const auto count = number_at(record, "counter-value"))
    reading.count = fmt::format("{:.6f}", *count);
  if (reading.spread_percent < 0.0) reading.spread_percent.reset();
  for (const std::string_view kind :
       {"cpu", "core", "cluster", "cache", "die", "socket", "node", "thread"}) {
    const std::string name = text_at(record, kind);
    if (!name.empty()) reading.scope = kind == "cpu" ? "CPU" + name : name;
  }
  if (const std::string cgroup = text_at(record, "cgroup"); !cgroup.empty())
    reading.event += " in " + cgroup;
  return reading;
}

}  // namespace

bool read_perf_json(const ReportText& text, ReportBuilder& builder) {
  constexpr std::string_view key = "\"counter-value\"";
  if (!mentions(text.all.substr(0, longest_report_line.count()), key)) return false;
  PerfRuns runs(builder);
  for (Lines line(text); line.next();) {
    if (runs.take_comment(line.text())) continue;
    const bool cut = line.lacks_ending() && line.text().starts_with('{');
    if (!mentions(line.text(), key) && !cut) continue;
    const Json record = parse_json(mended_perf_record(line.text()), line.where());
    if (member_of(record, "counter-value").is_null()) continue;  // a second metric of an event
    const PerfReading reading = json_reading(record);
    if (reading.event.empty() || !is_perf_count(reading.count)) {
      throw InputError(line.where(), "the record lacks an event or a count",
                       "use the file as `perf stat -j -o FILE` wrote it");
    }
    runs.add(reading);
  }
  return true;
}

}  // namespace heapline::reports
