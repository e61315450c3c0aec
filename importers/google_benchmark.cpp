#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "importers/event_name.hpp"
#include "importers/formats.hpp"
#include "importers/json_fields.hpp"
#include "support/text.hpp"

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
    const std::string_view key = part.substr(0, part.find(':'));
    if (key.ends_with("_time") || key == "iterations" || key == "repeats") continue;
    if (key == part) {
      run.params.emplace_back(fmt::format("arg{}", position), part);
    } else {
      run.params.emplace_back(key, part.substr(key.size() + 1));
    }
  }
}

bool is_counter(std::string_view key, const Json& value) {
  constexpr std::array others{"family_index", "per_family_instance_index",
                              "repetitions",  "repetition_index",
                              "threads",      "iterations"};
  return (value.is_number() || value.is_null()) &&
         std::ranges::none_of(others, [&](const char* other) { return same_word(key, other); });
}

class GoogleBenchmarkReader {
 public:
  GoogleBenchmarkReader(const Json& entries, ReportBuilder& builder) : builder_(builder) {
    builder_.set_tool("Google Benchmark");
    for (const Json& entry : entries) {
      if (same_word(text_at(entry, "aggregate_name"), "stddev"))
        deviations_[text_at(entry, "run_name")] = &entry;
      for (const auto& [key, value] : entry.items()) {
        if (value.is_number() && value != 0) ever_counted_.insert(key);
      }
    }
  }

  void read(const Json& entry) {
    CounterRun run{.name = text_at(entry, "name"),
                   .statistic = lower_case(text_at(entry, "aggregate_name"))};
    const std::string run_name = text_at(entry, "run_name");
    read_benchmark_name(run_name.empty() ? run.name : run_name, run);
    const auto deviation = deviations_.find(run_name);
    run.summarised = run.statistic.empty() && deviation != deviations_.end();
    const bool has_interval = run.statistic == "mean" && deviation != deviations_.end();
    if (!run.statistic.empty())
      run.repeats = static_cast<std::size_t>(
          std::clamp(number_at(entry, "iterations").value_or(0), 0.0, 1e9));
    if (number_at(entry, "threads") > 1.0)
      run.time_caveat = "Google Benchmark's versions differ in how they share time among threads";
    builder_.begin_run(std::move(run));

    std::size_t hardware_events = 0;
    for (const auto& [key, value] : entry.items()) {
      if (!is_counter(key, value)) continue;
      EventCount count = count_in(entry, key, has_interval ? deviation->second : nullptr);
      const auto ns = nanoseconds_in(count.unit);
      if (same_word(key, "real_time") && count.value && ns) {
        const Interval time = count.interval();
        builder_.run().ns = {time.value * *ns, time.low * *ns, time.high * *ns};
      }
      hardware_events += parse_event_name(key).is_hardware() ? 1 : 0;
      builder_.add(std::move(count));
    }
    if (hardware_events > 4) {
      builder_.run().gap = "Google Benchmark does not scale counters that had to take turns";
      builder_.note(
          "with more than 4 hardware events the counters may have taken turns, and then read too "
          "low: Google Benchmark records no running share to scale by. Count fewer at once");
    }
  }

 private:
  EventCount count_in(const Json& entry, const std::string& key, const Json* deviation) {
    EventCount count{.name = key, .value = number_at(entry, key)};
    if (key.size() > 5 && same_word(key.substr(key.size() - 5), "_time"))
      count.unit = text_at(entry, "time_unit");
    if (same_word(text_at(entry, "aggregate_unit"), "percentage")) count.unit = "ratio";
    if (member_of(entry, "error_occurred") == true || member_of(entry, "skipped") == true) {
      count.missing = "the benchmark did not run: " + text_at(entry, "error_message") +
                      text_at(entry, "skip_message");
    } else if (!count.value) {
      count.missing = "not a number";
    } else if (!ever_counted_.contains(key) && parse_event_name(key).is_hardware()) {
      count.missing = "not counted: it is 0 throughout, as when it never got a counter";
    }
    if (!count.missing.empty()) count.value.reset();
    const auto repeats = static_cast<double>(builder_.run().repeats);
    const auto spread = deviation != nullptr ? number_at(*deviation, key) : std::nullopt;
    if (count.value && spread && repeats > 1)
      count.error = reach_of_mean(std::abs(*spread) / std::sqrt(repeats), repeats);
    return count;
  }

  ReportBuilder& builder_;
  std::map<std::string, const Json*> deviations_;  // by run name
  std::set<std::string> ever_counted_;
};

}  // namespace

bool read_google_benchmark(const ReportText& text, ReportBuilder& builder) {
  const std::string_view start = trimmed(text.all).substr(0, longest_report_line.count());
  if (!start.starts_with('{') ||
      !(mentions(start, "\"benchmarks\"") || mentions(start, "\"context\"")))
    return false;
  const Json document = whole_document(text);
  const Json& entries = member_of(document, "benchmarks");
  if (!entries.is_array() || !std::all_of(entries.begin(), entries.end(),
                                          [](const Json& entry) { return entry.is_object(); }))
    return false;
  GoogleBenchmarkReader reader(entries, builder);
  for (const Json& entry : entries) reader.read(entry);
  return true;
}

}  // namespace heapline::reports
