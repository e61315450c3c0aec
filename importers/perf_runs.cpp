#include "importers/perf_runs.hpp"

namespace heapline::reports {
namespace {

EventCount count_of(const PerfReading& reading) {
  EventCount count{.name = reading.event, .unit = reading.unit};
  const std::optional<double> value = parse_count(reading.count);
  if (!value) {
    count.missing = mentions(reading.count, "supported") ? "not supported" : "not counted";
  } else if (*value == 0 && (reading.running_time == 0.0 || reading.running_percent == 0.0)) {
    count.missing = "not counted: its running time was 0";
  } else if (*value >= 0x1p63) {
    count.missing = wrapped_counter;
  } else {
    count.value = value;
    count.spread_percent = reading.spread_percent;
    count.running_percent = reading.running_percent;
  }
  return count;
}

}  // namespace

bool is_perf_count(std::string_view text) {
  return parse_count(text) || is_among(text, {"<not counted>", "<not supported>"});
}

bool is_group_of_cpus(std::string_view scope) {
  return scope.find_first_of("SsNn") == 0 && starts_with_digit(scope.substr(1));
}

void PerfRuns::begin(CounterRun run) {
  builder_.begin_run(std::move(run));
  summary_ = false;
  time_.reset();
  first_.reset();
  events_.clear();
}

bool PerfRuns::take_comment(std::string_view line) {
  line = line.substr(std::min(line.find_first_not_of(" \t\""), line.size()));
  if (starts_with_word(line, "# started on")) {
    marked_ = true;
    begin({});
  }
  return line.starts_with('#');
}

void PerfRuns::begin_block(std::string command, std::size_t repeats) {
  marked_ = true;
  summary_ = time_ && !summary_;
  if (!summary_) begin({.name = std::move(command), .repeats = repeats});
}

void PerfRuns::set_elapsed(double seconds, double standard_error) {
  if (summary_) return;
  CounterRun& run = builder_.run();
  const auto repeats = static_cast<double>(run.repeats);
  const double reach =
      standard_error > 0 && repeats > 1 ? reach_of_mean(standard_error, repeats) : 0;
  run.ns = {seconds * 1e9, std::max(0.0, seconds - reach) * 1e9, (seconds + reach) * 1e9};
  run.time_caveat = "it is the elapsed time of the whole command";
}

void PerfRuns::place(const PerfReading& reading) {
  const std::pair identity{reading.scope, reading.event};
  if (!reading.time) {
    if (time_ && events_.contains(reading.event)) {
      summary_ = true;
      builder_.note(
          "totals that follow intervals are taken to be perf's --summary of them, and left out");
    } else if (time_ || (!marked_ && first_ == identity)) {
      begin({});
    }
  } else if (reading.time != time_) {
    if (summary_ || (first_ && reading.time < time_.value_or(*reading.time + 1))) begin({});
    builder_.begin_interval(fmt::format("{:.9f}", *reading.time));
    const double so_far = builder_.run().ns.value_or(Interval{}).value / 1e9;
    set_elapsed(so_far + *reading.time - time_.value_or(0), 0);
    time_ = reading.time;
  }
  if (!first_) first_ = identity;
}

void PerfRuns::add(const PerfReading& reading) {
  place(reading);
  if (events_.size() < most_events_in_run) events_.insert(reading.event);
  if (summary_ || !builder_.wants(reading.scope)) return;
  EventCount count = count_of(reading);
  // A sleeping task is "not counted" at 100%, and then nothing is missing from a sum.
  if (!count.value && reading.running_percent == 0.0 && reading.time) {
    builder_.note(fmt::format("in some intervals {} never got a counter, and its sum lacks those",
                              excerpt(reading.event)));
  }
  builder_.add(std::move(count), reading.scope);
}

void PerfRuns::refuse_if_damaged(const Words& words, const Lines& line) const {
  const auto is_event = [&](std::string_view word) {
    return events_.contains(word) || parse_event_name(word).is_hardware();
  };
  const bool cut = line.lacks_ending() && !words.empty() && starts_with_digit(words.front());
  const bool like_reading =
      std::ranges::any_of(words, is_event) && std::ranges::any_of(words, starts_with_digit);
  if (!cut && !like_reading) return;
  throw InputError(line.where(),
                   fmt::format("{} is {}", excerpt(line.text()),
                               cut ? "cut short" : "not a count and an event as perf writes them"),
                   "remove the line, or record it again with `perf stat -o FILE`");
}

}  // namespace heapline::reports
