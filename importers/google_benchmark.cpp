#include <nlohmann/json.hpp>

#include "importers/report_builder.hpp"

namespace heapline::reports {
namespace {

// BM_read/size:16/4/threads:2 has the parameters size, arg2 and threads.
void read_benchmark_name(std::string_view name, CounterRun& run) {
  run.benchmark = name.substr(0, name.find('/'));
  name.remove_prefix(run.benchmark.size());
  if (run.benchmark.empty()) run.benchmark = "(unnamed)";
  for (std::size_t position = 1; !name.empty() && position < most_events_in_run; ++position) {
    const std::string_view part = name.substr(1, name.find('/', 1) - 1);
    name.remove_prefix(part.size() + 1);
    const auto [key, value] = split_at(part, ':');
    if (key.ends_with("_time") || key == "iterations" || key == "repeats") continue;
    const bool named = key != part;
    run.params.emplace_back(named ? key : fmt::format("arg{}", position), named ? value : part);
  }
}

bool is_counter(std::string_view key, const Json& value) {
  static const Words others{"family_index", "per_family_instance_index",
                            "repetitions",  "repetition_index",
                            "threads",      "iterations"};
  return (value.is_number() || value.is_null()) && !is_among(key, others);
}

EventCount benchmark_count(const Json& entry, const std::string& key, bool ever_counted) {
  EventCount count{.name = key, .value = number_at(entry, key)};
  if (key.size() > 5 && same_word(key.substr(key.size() - 5), "_time"))
    count.unit = text_at(entry, "time_unit");
  if (same_word(text_at(entry, "aggregate_unit"), "percentage")) count.unit = "ratio";
  if (member_of(entry, "error_occurred") == true || member_of(entry, "skipped") == true) {
    count.missing = "the benchmark did not run: " + text_at(entry, "error_message") +
                    text_at(entry, "skip_message");
  } else if (!count.value) {
    count.missing = "not a number";
  } else if (!ever_counted && parse_event_name(key).is_hardware()) {
    count.missing = "not counted: it is 0 throughout, as when it never got a counter";
  }
  if (!count.missing.empty()) count.value.reset();
  return count;
}

// `deviation` is the entry with the standard deviations of its repetitions, or null.
void read_benchmark(const Json& entry, const Json* deviation,
                    const std::set<std::string>& ever_counted, ReportBuilder& builder) {
  builder.begin_run(
      {.name = text_at(entry, "name"), .statistic = lower_case(text_at(entry, "aggregate_name"))});
  CounterRun& run = builder.run();
  const std::string run_name = text_at(entry, "run_name");
  read_benchmark_name(run_name.empty() ? run.name : run_name, run);
  run.summarised = run.statistic.empty() && deviation != nullptr;
  const double repeats =
      std::floor(std::clamp(number_at(entry, "iterations").value_or(0), 0.0, 1e9));
  if (!run.statistic.empty()) run.repeats = static_cast<std::size_t>(repeats);
  const bool has_interval = run.statistic == "mean" && deviation != nullptr && repeats > 1;
  if (number_at(entry, "threads") > 1.0)
    run.time_caveat = "Google Benchmark's versions differ in how they share time among threads";

  std::size_t hardware_events = 0;
  for (const auto& [key, value] : entry.items()) {
    if (!is_counter(key, value)) continue;
    EventCount count = benchmark_count(entry, key, ever_counted.contains(key));
    if (const auto spread = has_interval && count.value ? number_at(*deviation, key) : std::nullopt)
      count.error = reach_of_mean(std::abs(*spread) / std::sqrt(repeats), repeats);
    const auto ns = nanoseconds_in(count.unit);
    if (same_word(key, "real_time") && count.value && ns) run.ns = count.interval(*ns);
    if (parse_event_name(key).is_hardware()) ++hardware_events;
    builder.add(std::move(count));
  }
  if (hardware_events <= 4) return;
  run.gap = "Google Benchmark does not scale counters that had to take turns";
  builder.note(
      "with more than 4 hardware events the counters may have taken turns, and then read too "
      "low: Google Benchmark records no running share to scale by. Count fewer at once");
}

}  // namespace

bool read_google_benchmark(const ReportText& text, ReportBuilder& builder) {
  const std::string_view start = trimmed(text.all).substr(0, longest_report_line.count());
  if (!start.starts_with('{')) return false;
  if (!mentions(start, "\"benchmarks\"") && !mentions(start, "\"context\"")) return false;
  const Json document = whole_document(text);
  const Json& entries = member_of(document, "benchmarks");
  if (!entries.is_array()) return false;
  std::map<std::string, const Json*> deviations;  // by run name
  std::set<std::string> ever_counted;
  for (const Json& entry : entries) {
    if (!entry.is_object()) return false;
    if (same_word(text_at(entry, "aggregate_name"), "stddev"))
      deviations[text_at(entry, "run_name")] = &entry;
    for (const auto& [key, value] : entry.items()) {
      if (value.is_number() && value != 0) ever_counted.insert(key);
    }
  }
  builder.begin_output_of("Google Benchmark");
  for (const Json& entry : entries)
    read_benchmark(entry, deviations[text_at(entry, "run_name")], ever_counted, builder);
  return true;
}

}  // namespace heapline::reports
