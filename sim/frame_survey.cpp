#include "sim/frame_survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/engine.hpp"

namespace heapline::sim {
namespace {

constexpr std::uint64_t first_draws = 4, all_draws = 16;
constexpr std::size_t accesses_per_l2_line = 32, most_surveyed = 1U << 20,
                      surveyed_at_a_time = 1024;
// In misses an operation. Less would not show in two decimals.
constexpr double least_movement = 0.005;

bool moves(const std::vector<double>& values) {
  return std::ranges::max(values) - std::ranges::min(values) >= least_movement;
}

}  // namespace

std::uint64_t seed_of_draw(std::uint64_t seed, std::uint64_t draw) {
  return seed + draw * 0x9E3779B97F4A7C15;
}

std::uint64_t typical_draw(const ByDraw& figures) {
  if (!figures.contains(Metric::l2_misses)) return 0;
  const std::vector<double>& misses = figures.at(Metric::l2_misses);
  const double mean =
      std::reduce(misses.begin(), misses.end()) / static_cast<double>(misses.size());
  const auto distance = [&](double value) {
    return std::max(std::abs(value - mean), least_movement);
  };
  return std::ranges::min_element(misses, {}, distance) - misses.begin();
}

FrameSurvey::FrameSurvey(const Machine& machine, const AddressSpace& space, std::size_t threads)
    : machine_(machine), space_(space), threads_(threads) {
  if (machine.page_frames.value != PageFrames::random || !machine.l2) return;
  const std::uint64_t lines = machine.l2->size.value / machine.l2->line.value;
  wanted_ = std::min(most_surveyed, accesses_per_l2_line * lines * threads);
}

void FrameSurvey::add(std::span<const Access> accesses) {
  const auto kept = accesses.first(std::min(accesses.size(), wanted_ - accesses_.size()));
  accesses_.insert(accesses_.end(), kept.begin(), kept.end());
}

// For each load or store. The first third only warms the caches.
MetricValues FrameSurvey::replay(std::uint64_t seed) const {
  Engine engine(machine_, space_, threads_, seed);
  const auto uncounted = std::make_unique<Tally>(), counted = std::make_unique<Tally>();
  for (std::size_t done = 0; done < accesses_.size(); done += surveyed_at_a_time) {
    engine.replay(
        std::span(accesses_).subspan(done, std::min(surveyed_at_a_time, accesses_.size() - done)),
        done < accesses_.size() / 3 ? *uncounted : *counted);
  }
  MetricValues rates = total_counts(*counted);
  const double accesses = std::max(1.0, rates.at(Metric::loads) + rates.at(Metric::stores));
  for (auto& [metric, count] : rates) count /= accesses;
  return rates;
}

ByDraw FrameSurvey::figures(const MetricValues& predicted, std::uint64_t seed,
                            std::uint64_t used) const {
  if (accesses_.empty() || predicted.at(Metric::l1d_fills) < least_movement) return {};
  const double accesses = predicted.at(Metric::loads) + predicted.at(Metric::stores);
  ByDraw figures;
  for (std::uint64_t draw = 0; draw < all_draws; ++draw) {
    if (draw == first_draws && used == 0 && !moves(figures.at(Metric::l2_misses))) return {};
    const MetricValues rates = replay(seed_of_draw(seed, draw));
    for (const Metric metric :
         {Metric::l1d_misses, Metric::l1d_load_misses, Metric::l2_misses, Metric::l2_load_misses})
      figures[metric].push_back(rates.at(metric) * accesses);
  }
  for (auto& [metric, values] : figures) {
    const double offset = predicted.at(metric) - values.at(used);
    for (double& value : values) value = std::max(0.0, value + offset);
  }
  std::erase_if(figures, [](const auto& entry) { return !moves(entry.second); });
  return figures;
}

}  // namespace heapline::sim
