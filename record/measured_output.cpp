#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "record/arm_output.hpp"

namespace heapline {
namespace {

constexpr std::size_t fewest_samples = 3;
constexpr double enough_cpu_share = 0.8;
constexpr std::chrono::seconds notable_overrun{3};

using Series = std::map<Metric, std::vector<native::Reading>>;

double mean_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

bool is_of_a_cycle(const native::Measurement& measurement) {
  return measurement.samples.front().timing.patching_ns > 0;
}

// The clock comes after the counter sources.
native::Readings all_readings_in(const native::Sample& sample, Part part, std::size_t source) {
  const bool of_patching = part == Part::patching;
  if (source < sample.counted.size())
    return (of_patching ? sample.patching : sample.counted).at(source);
  native::Readings clocked;
  clocked.metrics[Metric::ns] = {of_patching ? sample.timing.patching_ns : sample.timing.ns};
  return clocked;
}

// One that is no number would spoil its mean, and could not be stored.
native::Readings readings_in(const native::Sample& sample, Part part, std::size_t source) {
  native::Readings readings = all_readings_in(sample, part, source);
  std::erase_if(readings.metrics, [&](const auto& entry) {
    if (std::isfinite(entry.second.value + entry.second.doubt)) return false;
    readings.absent[entry.first] = "its source read no number";
    for (auto& site : readings.sites) site.second.erase(entry.first);
    return true;
  });
  return readings;
}

std::string source_name(const native::Measurement& measurement, std::size_t source) {
  return source < measurement.sources.size() ? measurement.sources[source] : "clock";
}

Observation observation_of(const std::vector<native::Reading>& readings,
                           const std::string& source) {
  Observation observation{source};
  for (const native::Reading& reading : readings) {
    observation.samples.push_back(reading.value);
    observation.doubt += reading.doubt / static_cast<double>(readings.size());
  }
  observation.doubt = std::abs(observation.doubt);
  return observation;
}

void add_source(Observations& figures, const native::Measurement& measurement, Part part,
                std::size_t source, Absences& absent) {
  Series total;
  std::map<std::string, Series> sites;
  for (const native::Sample& sample : measurement.samples) {
    const native::Readings readings = readings_in(sample, part, source);
    for (const auto& [site, of_site] : readings.sites) {
      for (const auto& [metric, reading] : of_site) {
        sites[site][metric].resize(total[metric].size());
        sites[site][metric].push_back(reading);
      }
    }
    for (const auto& [metric, reading] : readings.metrics) total[metric].push_back(reading);
    absent.insert(readings.absent.begin(), readings.absent.end());
  }
  const std::string name = source_name(measurement, source);
  for (const auto& [metric, readings] : total) {
    if (readings.size() < fewest_samples) continue;
    figures.total.add(metric, observation_of(readings, name));
    for (auto& [site, series] : sites) {
      if (!series.contains(metric)) continue;
      series[metric].resize(readings.size());  // where a rare site did not run, it had no misses
      figures.sites[site].add(metric, observation_of(series[metric], name));
    }
  }
}

// One half of the slices picks the form and the other half times it, so that a form which was only
// lucky gains nothing.
void add_extreme_forms(Paired& paired, const native::Timing& side,
                       const native::Timing& reference) {
  if (side.ns_by_form.empty() || side.ns_by_form.size() != reference.ns_by_form.size()) return;
  std::vector<std::array<double, 2>> differences = side.ns_by_form;
  for (std::size_t form = 0; form < differences.size(); ++form) {
    for (const std::size_t half : {0, 1})
      differences[form][half] -= reference.ns_by_form[form][half];
  }
  double& best = paired.best_form.emplace_back();
  double& worst = paired.worst_form.emplace_back();
  for (const std::size_t half : {0, 1}) {
    const auto [least, most] =
        std::ranges::minmax(differences, {}, [&](const auto& form) { return form[1 - half]; });
    best += least[half] / 2;
    worst += most[half] / 2;
  }
}

}  // namespace

void add_measurement(ScenarioRecord& record, const native::Measurement& measurement) {
  const Scenario& scenario = record.scenario;
  Executed& executed = record.executed.emplace(
      Executed{.repeats = measurement.samples.size(),
               .heaps = measurement.heaps,
               .huge_page_share = measurement.huge_page_share,
               .got_its_pages = scenario.parameters.word("pages") != "2m" ||
                                measurement.huge_page_share >= enough_huge_pages,
               .is_throttled = measurement.sleeps && Blueprint(scenario).kernel->rate(),
               .checksum = measurement.checksum,
               .l3_share = measurement.l3_share});
  record.heap_bytes = measurement.heap_bytes;

  for (const Part part : operation_parts) {
    if ((part != Part::mutator) != is_of_a_cycle(measurement)) continue;
    for (std::size_t source = 0; source <= measurement.sources.size(); ++source)
      add_source(record.parts[part], measurement, part, source, executed.absent);
  }
  if (measurement.collector_ns.size() > 1)
    record.parts.collector.total.add(Metric::ns, {"clock", measurement.collector_ns});
  for (const auto& measured : record.parts[record.main_part()].total.measured)
    executed.absent.erase(measured.first);

  if (measurement.past_budget > notable_overrun) {
    record.notes.emplace_back(
        "the fewest samples took longer than --budget, since each needs a heap and whole periods; "
        "lower period or the heap's size to spend less");
  }
  if (const double share = mean_of(measurement.cpu_shares);
      !measurement.sleeps && share < enough_cpu_share) {
    record.notes.push_back(
        fmt::format("it had its CPU for only {:.0f}% of the time; stop other work there, or choose "
                    "another with --cpu",
                    100 * share));
  }
}

PairedFigures paired_figures(const native::Measurement& side, const native::Measurement& reference,
                             Part part) {
  const std::size_t common = std::min(side.samples.size(), reference.samples.size());
  if (common == 0 || (part != Part::mutator) != is_of_a_cycle(side)) return {};
  PairedFigures figures;
  for (std::size_t source = 0; source <= side.sources.size(); ++source) {
    Series differences;
    std::map<Metric, std::vector<double>> references;
    for (std::size_t i = 0; i < common; ++i) {
      const native::MetricReadings other = readings_in(reference.samples[i], part, source).metrics;
      for (const auto& [metric, own] : readings_in(side.samples[i], part, source).metrics) {
        if (!other.contains(metric)) continue;
        // Both sides are read with one scale, so what is wrong with it mostly cancels.
        differences[metric].push_back(
            {own.value - other.at(metric).value, own.doubt - other.at(metric).doubt});
        references[metric].push_back(other.at(metric).value);
      }
    }
    for (const auto& [metric, readings] : differences) {
      if (readings.size() < fewest_samples) continue;
      const Observation seen = observation_of(readings, source_name(side, source));
      figures.emplace(metric,
                      Paired{seen.source, seen.samples, seen.doubt, mean_of(references[metric])});
    }
  }
  if (part == Part::patching || !figures.contains(Metric::ns)) return figures;
  for (std::size_t i = 0; i < common; ++i)
    add_extreme_forms(figures[Metric::ns], side.samples[i].timing, reference.samples[i].timing);
  return figures;
}

}  // namespace heapline
