#include "sim/predicted_time.hpp"

#include <algorithm>
#include <cmath>

#include "sim/time/pipeline.hpp"

namespace heapline::sim {
namespace {

// Each part of the time takes another pass, so an automatic run takes their shares from an excerpt.
constexpr std::size_t pieces_in_an_excerpt = 16, events_in_a_piece = 4096;
// The share of a usual timeline that this is.
constexpr double usual_excerpt = 0.25;

// Only the ratios of its times mean anything.
Timeline excerpt_of(const Timeline& timeline) {
  Timeline excerpt{.events = {}, .operations = 1};
  const std::size_t spacing =
      (timeline.events.size() + pieces_in_an_excerpt - 1) / pieces_in_an_excerpt;
  const std::size_t each = std::min(spacing, events_in_a_piece);
  excerpt.events.reserve(pieces_in_an_excerpt * each);
  for (std::span<const Event> rest = timeline.events; !rest.empty();) {
    const auto own = rest.first(std::min(spacing, rest.size()));
    const auto piece = own.last(std::min(each, own.size()));
    excerpt.events.insert(excerpt.events.end(), piece.begin(), piece.end());
    rest = rest.subspan(own.size());
  }
  return excerpt;
}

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

  const Timeline excerpt = excerpt_of(timeline);
  const MetricValues parts = time_and_its_parts(excerpt, machine);
  const double scale = times.back() / operations / parts.at(Metric::ns);
  for (const auto& [metric, time] : parts) {
    prediction.mutator.metrics[metric] = time * scale;
    if (metric == Metric::ns) continue;
    for (const double swing : swings)
      prediction.swings[metric].push_back(swing *
                                          std::sqrt(time / parts.at(Metric::ns) / usual_excerpt));
  }
  add_time_by_draw(prediction, machine, excerpt, scale);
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
