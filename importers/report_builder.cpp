#include "importers/report_builder.hpp"

namespace heapline::reports {
namespace {

constexpr std::size_t most_notes = 20;
constexpr std::size_t most_scopes = 65536;
constexpr std::size_t longest_event_name = 1024;

void add_value(EventCount& sum, const EventCount& more) {
  const double before = sum.value.value();
  const double added = more.value.value();
  if (sum.weight && more.weight) {
    *sum.weight += *more.weight;
    if (*sum.weight > 0) sum.value = before + (added - before) * (*more.weight / *sum.weight);
    sum.rounding = std::max(sum.rounding, more.rounding);
    return;
  }
  sum.value = before + added;
  sum.rounding += more.rounding;
  if (more.spread_percent && before + added > 0) {
    sum.spread_percent =
        (sum.spread_percent.value_or(0) * before + *more.spread_percent * added) / (before + added);
  }
}

// Code that ran took cycles and instructions. If they read 0, so does whatever else is broken.
void mark_dead_counters(CounterRun& run) {
  std::set<std::string> dead_pmus;
  for (const EventCount& count : run.events) {
    if (count.value != 0.0 || count.rounding > 0) continue;
    const EventName name = parse_event_name(count.name);
    if (name.counts_progress() && !name.kernel_only) dead_pmus.insert(name.pmu);
  }
  if (dead_pmus.empty() || !run.is_estimate()) return;
  for (EventCount& count : run.events) {
    const EventName name = parse_event_name(count.name);
    if (count.value != 0.0 || !dead_pmus.contains(name.pmu)) continue;
    if (!name.is_hardware() && !count.raw_code) continue;
    count.value.reset();
    count.missing = "the counter is dead: it read 0, as did cycles or instructions";
  }
}

// Where the file doesn't say how many repeats there were, the fewest that people use are assumed.
void turn_spreads_into_errors(CounterRun& run) {
  const double repeats = run.repeats > 1 ? static_cast<double>(run.repeats) : 3;
  for (EventCount& count : run.events) {
    if (!count.value || !count.spread_percent) continue;
    count.error = reach_of_mean(*count.value * *count.spread_percent / 100, repeats);
  }
}

}  // namespace

void ReportBuilder::note(std::string text) {
  if (report_.notes.size() < most_notes && std::ranges::count(report_.notes, text) == 0)
    report_.notes.push_back(std::move(text));
}

void ReportBuilder::begin_output_of(std::string_view tool) {
  report_.tool = tool;
  begin_run({});
}

void ReportBuilder::begin_run(CounterRun run) {
  if (!report_.runs.empty() && report_.runs.back().events.empty()) report_.runs.pop_back();
  report_.runs.push_back(std::move(run));
  sums_.clear();
  occurrences_.clear();
}

void ReportBuilder::begin_interval(std::string_view time) {
  if (selection_.each_interval) begin_run({.name = run().name, .time = std::string(time)});
  ++run().intervals;
  occurrences_.clear();
}

bool ReportBuilder::wants(std::string_view scope, bool in_total) {
  if (!scope.empty() && !scopes_.contains(scope)) {
    check_limit(scopes_.size() + 1, most_scopes, "CPUs or threads");
    scopes_.emplace(report_.scopes.emplace_back(scope));
  }
  return selection_.scope.empty() ? in_total : same_word(scope, selection_.scope);
}

void ReportBuilder::add(EventCount count, std::string_view scope) {
  check_limit(count.name.size(), longest_event_name, "bytes in an event's name");
  const std::size_t occurrence = ++occurrences_[{std::string(scope), count.name}];
  if (occurrence > 1) count.name += fmt::format("#{}", occurrence);

  std::vector<EventCount>& events = run().events;
  const auto [entry, is_new] = sums_.try_emplace(count.name, Sum{events.size()});
  if (is_new) {
    check_limit(events.size() + 1, most_events_in_run, "events in a run");
    check_limit(++counts_, most_counts_in_report, "counts to show");
    events.push_back(std::move(count));
    return;
  }
  auto& [index, readings] = entry->second;
  EventCount& sum = events[index];
  if (sum.missing == wrapped_counter) return;
  if (count.missing == wrapped_counter || (count.value && !sum.value)) {
    sum = std::move(count);
  } else if (count.value) {
    add_value(sum, count);
    if (sum.running_percent && count.running_percent)
      *sum.running_percent += (*count.running_percent - *sum.running_percent) / ++readings;
  }
}

void ReportBuilder::skip_sample(const Location& where, std::string_view flaw) {
  ++skipped_;
  note(fmt::format("line {} is left out: {}", where.line, flaw));
  if (!selection_.each_interval) run().gap = "damaged samples are left out of the sum";
  if (first_flaw_) return;
  first_flaw_.emplace(where, fmt::format("{}, and no sample in the file is usable", flaw),
                      "record it again where the PMU works, with no other profiler running");
}

CounterReport ReportBuilder::finish() {
  std::erase_if(report_.runs, [](const CounterRun& run) { return run.events.empty(); });
  Words known(report_.scopes.begin(), report_.scopes.end());
  const auto selected = [&](std::string_view scope) { return same_word(scope, selection_.scope); };
  if (!selection_.scope.empty() && std::ranges::none_of(known, selected) && !first_flaw_) {
    known.resize(std::min<std::size_t>(known.size(), 64));
    index_of_word(selection_.scope, known, "scope", {"--scope"});
  }
  if (report_.runs.empty()) {
    throw first_flaw_.value_or(
        InputError({file_}, fmt::format("is a report by {} with no figures in it", report_.tool),
                   "let the program run until it has written some"));
  }
  if (skipped_ > 1)
    report_.notes.push_back(fmt::format("{} samples in all are left out", skipped_));
  for (CounterRun& run : report_.runs) {
    mark_dead_counters(run);
    turn_spreads_into_errors(run);
  }
  return std::move(report_);
}

void ReportBuilder::check_limit(std::size_t amount, std::size_t limit,
                                std::string_view what) const {
  if (amount <= limit) return;
  throw InputError({file_}, fmt::format("has more than the limit of {} {}", limit, what),
                   "split the file, or record less");
}

}  // namespace heapline::reports
