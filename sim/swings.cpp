#include "sim/swings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/interval.hpp"

namespace heapline::sim {
namespace {

constexpr int eighths = 8;

double count_after(std::span<const Milestone> milestones, double operations) {
  const auto after = std::ranges::lower_bound(milestones.subspan(1, milestones.size() - 2),
                                              operations, {}, &Milestone::operations);
  const Milestone& before = after[-1];
  return std::lerp(before.count, after->count,
                   (operations - before.operations) / (after->operations - before.operations));
}

double rate_in(const Stretch& stretch, int eighth) {
  const double each = (stretch.end - stretch.start) / eighths;
  return (count_after(stretch.milestones, stretch.start + each * (eighth + 1)) -
          count_after(stretch.milestones, stretch.start + each * eighth)) /
         each;
}

}  // namespace

std::vector<double> swings_between(const Stretch& first, const Stretch& second) {
  std::vector<double> swings;
  swings.reserve(eighths);
  for (int eighth = 0; eighth < eighths; ++eighth)
    swings.push_back((rate_in(first, eighth) - rate_in(second, eighth)) / 2);
  return swings;
}

std::vector<double> swings_within(std::span<const Milestone> milestones, double half) {
  return swings_between({milestones, 0, half}, {milestones, half, milestones.back().operations});
}

double reach_of(std::span<const double> swings) {
  const auto count = static_cast<double>(swings.size());
  const double squares = std::inner_product(swings.begin(), swings.end(), swings.begin(), 0.0);
  // Their mean is known to be zero, so they have one more degree of freedom than samples.
  return reach_of_mean(std::sqrt(squares) / count, count + 1);
}

double precision_for(double figure) { return std::max(0.01, 0.02 * std::abs(figure)); }

}  // namespace heapline::sim
