#include "sim/frame_survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/engine.hpp"

namespace heapline::sim {
namespace {

constexpr std::uint64_t first_draws = 4, all_draws = 16;
constexpr std::size_t kept_per_l2_line = 6, most_kept = 1U << 19, sifted_at_a_time = 1024;
constexpr std::uint64_t most_sifted_for_each_kept = 8;
// In misses an operation. Less would not show in two decimals.
constexpr double least_movement = 0.005;

bool moves(const std::vector<double>& values, double by_chance = 0) {
  return std::ranges::max(values) - std::ranges::min(values) >= std::max(least_movement, by_chance);
}

}  // namespace

std::uint64_t seed_of_draw(std::uint64_t seed, std::uint64_t draw) {
  return seed + draw * 0x9E3779B97F4A7C15;
}

FrameSurvey::FrameSurvey(const Machine& machine, const AddressSpace& space, std::size_t threads)
    : machine_(machine), space_(space), threads_(threads) {
  if (machine.page_frames.value != PageFrames::random || !machine.l2) return;
  const std::uint64_t lines = machine.l2->size.value / machine.l2->line.value;
  wanted_ = std::min(most_kept, kept_per_l2_line * lines * threads);
  length_ = (wanted_ + threads - 1) / threads;
  const Cache& l1 = machine.l1d.value();
  if (l1.size.value / l1.ways.value <= 4_KiB) {
    while (l1s_.size() < threads) l1s_.emplace_back(shape_of(l1));
    // The L1's own prefetchers only bring its misses forward.
    machine_.prefetchers.next_line = machine_.prefetchers.region = false;
    machine_.prefetchers.stride = 0;
  }
  // What lies beyond the L2 hardly bears on it.
  machine_.l3.reset();
}

template <class Rows>
void FrameSurvey::sift(std::span<const Access> accesses) {
  const int line_shift = std::countr_zero(machine_.l1d->line.value.count());
  for (const Access& access : accesses) {
    const auto line = static_cast<std::uint32_t>(space_.offset_of(access.address) >> line_shift);
    if (l1s_.empty() || !l1s_[access.thread].hits<Rows>(line)) kept_.push_back(access);
  }
}

void FrameSurvey::add(std::span<const Access> accesses) {
  given_ += accesses.size();
  // Not by whole batches, which end elsewhere in a run of other lengths.
  while (!accesses.empty() && (kept_by_step_.empty() || kept_by_step_.back() < wanted_) &&
         sifted_ < most_sifted_for_each_kept * wanted_) {
    const auto part =
        accesses.first(std::min(accesses.size(), sifted_at_a_time - sifted_ % sifted_at_a_time));
    accesses = accesses.subspan(part.size());
    if (kept_.empty()) kept_.reserve(wanted_ + sifted_at_a_time);
    with_rows(fastest_vector_path(),
              [&]<class Rows>() { Rows::template apart<&FrameSurvey::sift<Rows>>(this, part); });
    sifted_ += part.size();
    if (sifted_ % sifted_at_a_time == 0) kept_by_step_.push_back(kept_.size());
  }
}

// For each access that was given. The first three eighths only warm the caches.
MetricValues FrameSurvey::replay(std::uint64_t seed) const {
  Engine engine(machine_, space_, threads_, seed);
  const auto uncounted = std::make_unique<Tally>(), counted = std::make_unique<Tally>();
  const std::size_t warming = kept_by_step_.size() * 3 / 8;
  for (std::size_t i = 0, done = 0; i < kept_by_step_.size(); done = kept_by_step_[i++]) {
    engine.replay(std::span(kept_).subspan(done, kept_by_step_[i] - done),
                  i < warming ? *uncounted : *counted);
  }
  MetricValues rates = total_counts(*counted);
  for (auto& [metric, count] : rates)
    count /= static_cast<double>((kept_by_step_.size() - warming) * sifted_at_a_time);
  return rates;
}

void FrameSurvey::conclude(Operations operations, std::uint64_t seed) {
  if (kept_by_step_.empty()) return;
  const double accesses = static_cast<double>(given_) / static_cast<double>(operations);
  for (std::uint64_t draw = 0; draw < all_draws; ++draw) {
    const MetricValues rates = replay(seed_of_draw(seed, draw));
    for (const Metric metric :
         {Metric::l1d_misses, Metric::l1d_load_misses, Metric::l2_misses, Metric::l2_load_misses})
      rates_[metric].push_back(rates.at(metric) * accesses);
    // Chance alone makes so few misses differ between draws.
    const std::vector<double>& misses = rates_.at(Metric::l2_misses);
    const double counted = static_cast<double>(sifted_) * 5 / 8 / accesses;
    if (draw + 1 == first_draws && !moves(misses, 2 * std::sqrt(misses.front() / counted))) {
      rates_.clear();
      break;
    }
  }
  kept_ = {};
}

std::uint64_t FrameSurvey::typical_draw() const {
  if (rates_.empty()) return 0;
  const std::vector<double>& misses = rates_.at(Metric::l2_misses);
  const double mean =
      std::reduce(misses.begin(), misses.end()) / static_cast<double>(misses.size());
  const auto distance = [&](double value) {
    return std::max(std::abs(value - mean), least_movement);
  };
  return std::ranges::min_element(misses, {}, distance) - misses.begin();
}

ByDraw FrameSurvey::figures(const MetricValues& predicted, std::uint64_t used) const {
  ByDraw figures = rates_;
  for (auto& [metric, values] : figures) {
    const double offset = predicted.at(metric) - values.at(used);
    for (double& value : values) value = std::max(0.0, value + offset);
  }
  std::erase_if(figures, [](const auto& entry) { return !moves(entry.second); });
  return figures;
}

}  // namespace heapline::sim
