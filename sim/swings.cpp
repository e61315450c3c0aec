#include "sim/swings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/interval.hpp"

namespace heapline::sim {

std::vector<double> swings_between(std::span<const Milestone> milestones, double half) {
  constexpr int parts = 8;
  const auto count_at = [&](double operations) {
    const auto after = std::ranges::lower_bound(milestones.subspan(1, milestones.size() - 2),
                                                operations, {}, &Milestone::operations);
    const Milestone& before = after[-1];
    return std::lerp(before.count, after->count,
                     (operations - before.operations) / (after->operations - before.operations));
  };
  const auto rate_in = [&](double start, double length, int part) {
    const double each = length / parts;
    return (count_at(start + each * (part + 1)) - count_at(start + each * part)) / each;
  };
  std::vector<double> swings;
  swings.reserve(parts);
  for (int part = 0; part < parts; ++part) {
    swings.push_back(
        (rate_in(0, half, part) - rate_in(half, milestones.back().operations - half, part)) / 2);
  }
  return swings;
}

double reach_of(std::span<const double> swings) {
  const auto count = static_cast<double>(swings.size());
  const double squares = std::inner_product(swings.begin(), swings.end(), swings.begin(), 0.0);
  // Their mean is known to be zero, so they have one more degree of freedom than samples.
  return reach_of_mean(std::sqrt(squares) / count, count + 1);
}

double precision_for(double figure) { return std::max(0.01, 0.02 * std::abs(figure)); }

}  // namespace heapline::sim
