#include "sim/predicted_time.hpp"

#include <algorithm>
#include <cmath>

#include "sim/time/pipeline.hpp"

namespace heapline::sim {
namespace {

// Each part of the time takes another pass. So if an automatic run has many stretches, it takes
// their shares from one in a few.
constexpr std::size_t many_stretches = 32, a_few = 4;

double mispredicts_in(std::span<const Event> events) {
  return static_cast<double>(std::ranges::count(events, Event::Kind::mispredict, &Event::kind));
}

// Each further L2 miss is taken to cost what the run's own did on average. `scale` takes the
// sample's times to the run's.
void add_time_by_draw(Prediction& prediction, const Machine& machine, const Timeline& sample,
                      double scale) {
  const MetricValues& own = prediction.mutator.metrics;
  if (!prediction.by_draw.contains(Metric::l2_misses) || !machine.l3) return;
  const double l3_hits = own.at(Metric::l2_misses) - own.at(Metric::l3_misses);
  if (l3_hits <= 0) return;
  Machine with_l3_as_near = machine;
  with_l3_as_near.speeds.cache_latency[2] = machine.speeds.cache_latency[1];
  const Nanoseconds each =
      (own.at(Metric::ns) - scale * time_of(sample, with_l3_as_near)) / l3_hits;
  std::vector<double> times = prediction.by_draw.at(Metric::l2_misses);
  for (double& value : times)
    value = own.at(Metric::ns) + each * (value - own.at(Metric::l2_misses));
  if (each > 0) prediction.by_draw[Metric::ns] = std::move(times);
}

void add_time_with_swings(Prediction& prediction, const Timeline& timeline,
                          const Machine& machine) {
  const std::vector<Nanoseconds> times = times_by_stretch(timeline, machine);
  std::vector<Milestone> elapsed(1), mispredicted(1);
  timeline.for_each_stretch([&](std::size_t number, std::span<const Event> events) {
    const double done =
        elapsed.back().operations + static_cast<double>(timeline.stretches[number].operations);
    elapsed.push_back({done, times[number]});
    mispredicted.push_back({done, mispredicted.back().count + mispredicts_in(events)});
  });
  const auto operations = static_cast<double>(timeline.operations);
  const std::vector<double> swings = swings_within(elapsed, operations / 2);
  prediction.swings[Metric::ns] = swings;
  prediction.swings[Metric::mispredicts] = swings_within(mispredicted, operations / 2);

  std::optional<Timeline> thinned;
  if (times.size() >= many_stretches) thinned = timeline.one_in(a_few, a_few / 2);
  const Timeline& sample = thinned ? *thinned : timeline;
  const MetricValues parts = time_and_its_parts(sample, machine);
  const double scale = times.back() / operations / parts.at(Metric::ns);
  for (const auto& [metric, time] : parts) {
    prediction.mutator.metrics[metric] = time * scale;
    if (metric == Metric::ns) continue;
    const double share = time / parts.at(Metric::ns);
    for (const double swing : swings)
      prediction.swings[metric].push_back(swing * std::sqrt(thinned ? a_few * share : share));
  }
  add_time_by_draw(prediction, machine, sample, scale);
}

}  // namespace

void add_time(Prediction& prediction, Timeline timeline, const Machine& machine,
              bool is_automatic) {
  MetricValues& metrics = prediction.mutator.metrics;
  metrics[Metric::mispredicts] =
      mispredicts_in(timeline.events) / static_cast<double>(timeline.operations);
  if (is_automatic) {
    add_time_with_swings(prediction, timeline, machine);
  } else {
    metrics.merge(time_and_its_parts(timeline, machine));
    add_time_by_draw(prediction, machine, timeline, 1);
  }
  prediction.timeline = std::make_shared<Timeline>(std::move(timeline));
}

}  // namespace heapline::sim
