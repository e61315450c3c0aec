#include "record/arm_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace heapline {
namespace {

constexpr std::ptrdiff_t fewest_samples = 3;
constexpr double enough_cpu_share = 0.8;

using Repeats = std::map<Metric, std::vector<native::Reading>>;

void add_traffic(Observations& part, const sim::Traffic& traffic) {
  part.total.predicted = traffic.metrics;
  for (const auto& [site, metrics] : traffic.sites) part.sites[site].predicted = metrics;
}

// Disturbed repeats are set aside only if enough others remain.
void add_repeats(Observed& figures, const Repeats& repeats, const std::string& source) {
  for (const auto& [metric, readings] : repeats) {
    if (std::ssize(readings) < fewest_samples) continue;
    const auto calm = std::ranges::count(readings, false, &native::Reading::disturbed);
    const auto kept = static_cast<double>(calm >= fewest_samples ? calm : std::ssize(readings));
    Observation observation{source};
    for (const native::Reading& reading : readings) {
      const bool is_kept = !reading.disturbed || calm < fewest_samples;
      (is_kept ? observation.samples : observation.set_aside).push_back(reading.value);
      if (is_kept) observation.doubt += reading.doubt / kept;
    }
    figures.add(metric, observation);
  }
}

void add_series(Observations& part, const native::Measurement::Series& series, Absences& absent) {
  Repeats total;
  std::map<std::string, Repeats> sites;
  for (const native::Readings& repeat : series.repeats) {
    for (const auto& [metric, reading] : repeat.metrics) total[metric].push_back(reading);
    for (const auto& [site, readings] : repeat.sites) {
      for (const auto& [metric, reading] : readings) sites[site][metric].push_back(reading);
    }
    absent.insert(repeat.absent.begin(), repeat.absent.end());
  }
  add_repeats(part.total, total, series.source);
  for (const auto& [site, repeats] : sites) add_repeats(part.sites[site], repeats, series.source);
}

Observation clocked(const auto& series, const auto& figure) {
  Observation observation{"clock"};
  for (const auto& each : series) observation.samples.push_back(std::invoke(figure, each));
  return observation;
}

}  // namespace

void add_prediction(ScenarioRecord& record, const sim::Prediction& prediction) {
  add_traffic(record.parts[prediction.first_calls ? Part::patching : Part::mutator],
              prediction.mutator);
  if (prediction.first_calls) add_traffic(record.parts.first_calls, *prediction.first_calls);
  if (prediction.collector) add_traffic(record.parts.collector, *prediction.collector);
  record.heap_bytes = prediction.heap_bytes;
  record.simulated = {.warmup = prediction.warmup,
                      .operations = prediction.operations,
                      .steady = prediction.steady,
                      .period = prediction.period,
                      .runtime_calls = prediction.runtime_calls,
                      .checksum = prediction.checksum,
                      .lines = prediction.lines,
                      .pages = prediction.pages,
                      .collections = prediction.collections,
                      .slow_paths = prediction.slow_paths,
                      .absent = prediction.absent};
}

void add_explanation(ScenarioRecord& record, const sim::Explanation& explanation) {
  Explanation& own = record.explanation.emplace();
  own.why_listing_not_measured = listing_awaits_native_arm;
  own.causes[record.main_part()] = explanation.mutator;
  own.causes.first_calls = explanation.first_calls.value_or(sim::Causes{});
  own.causes.collector = explanation.collector.value_or(sim::Causes{});
  const auto list = [&](const std::string& body, const std::vector<sim::ListedInstruction>& lines) {
    for (const sim::ListedInstruction& line : lines) {
      own.listing.push_back({body, line.offset, line.text, line.site, line.instruction,
                             line.is_idle, Observed{line.predicted}});
    }
  };
  const sim::Listing& listing = explanation.listing;
  list("loop", listing.loop);
  for (std::size_t method = 0; method < listing.methods.size(); ++method)
    list(fmt::format("method {}", method), listing.methods[method]);
  for (const auto& [site, predicted] : listing.runtime_sites)
    own.listing.push_back({.body = "runtime", .site = site, .figures = {predicted}});
}

void add_measurement(ScenarioRecord& record, const native::Measurement& measurement) {
  const Scenario& scenario = record.scenario;
  Executed& executed = record.executed.emplace(
      Executed{.repeats = measurement.timings.size(),
               .heaps = measurement.heaps,
               .huge_page_share = measurement.huge_page_share,
               .got_its_pages = scenario.parameters.word("pages") != "2m" ||
                                measurement.huge_page_share >= enough_huge_pages,
               .is_throttled = measurement.sleeps && Blueprint(scenario).kernel->rate(),
               .checksum = measurement.checksum});
  record.heap_bytes = measurement.heap_bytes;

  Observations& code = record.parts[measurement.patching ? Part::first_calls : Part::mutator];
  for (const auto& series : measurement.counted) add_series(code, series, executed.absent);
  code.total.add(Metric::ns, clocked(measurement.timings, &native::Timing::ns));
  if (measurement.patching) {
    Observations& patching = record.parts.patching;
    for (const auto& series : *measurement.patching) add_series(patching, series, executed.absent);
    patching.total.add(Metric::ns, clocked(measurement.timings, &native::Timing::patching_ns));
  }
  if (measurement.collector_ns.size() > 1)
    record.parts.collector.total.add(Metric::ns,
                                     clocked(measurement.collector_ns, std::identity{}));
  for (const auto& measured : record.parts[record.main_part()].total.measured)
    executed.absent.erase(measured.first);

  const double share = clocked(measurement.timings, &native::Timing::cpu_share).interval().value;
  if (!measurement.sleeps && share < enough_cpu_share) {
    record.notes.push_back(
        fmt::format("it had its CPU for only {:.0f}% of the time; stop other work there, or choose "
                    "another with --cpu",
                    100 * share));
  }
}

}  // namespace heapline
