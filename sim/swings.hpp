#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "hwmodel/metric.hpp"

namespace heapline::sim {

// What chance does to a figure. Two like stretches of a run are cut into eighths, and each swing is
// half the difference between an eighth of one and of the other. So what comes round in every
// cycle cancels, and the swings of two scenarios that ran the same operations can be subtracted.
using Swings = std::map<Metric, std::vector<double>>;

// A count so far, after so many operations.
struct Milestone {
  double operations = 0, count = 0;
};

// Some of the operations that milestones cover.
struct Stretch {
  std::span<const Milestone> milestones;
  double start, end;
};

std::vector<double> swings_between(const Stretch& first, const Stretch& second);
// Between the halves, of which the second starts after `half` operations.
std::vector<double> swings_within(std::span<const Milestone> milestones, double half);

// Half the width of the figure's 95% interval.
double reach_of(std::span<const double> swings);

// The figures that decide how long an automatic run is.
inline constexpr std::array miss_rates{Metric::l1d_misses,  Metric::l2_misses,  Metric::l3_misses,
                                       Metric::dtlb_misses, Metric::page_walks, Metric::l1i_misses,
                                       Metric::itlb_misses};

// How near it is to come to an endless one.
double precision_for(double figure);

}  // namespace heapline::sim
