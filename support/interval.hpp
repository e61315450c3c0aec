#pragma once

#include <span>

namespace heapline {

struct Interval {
  double value = 0, low = 0, high = 0;
  double standard_error = 0;  // of the mean of the samples; 0 if it is not known

  bool operator==(const Interval&) const = default;
};

// The mean with its 95% confidence interval, widened by the source's own `doubt`. Needs two samples
// or more.
Interval signed_interval_of(std::span<const double> samples, double doubt);
// The same for a count or a time, which is never below zero.
Interval interval_of(std::span<const double> samples, double doubt);

// Half the width of the 95% interval of a mean of `repeats` values, two or more.
double reach_of_mean(double standard_error, double repeats);

// Of independent measurements.
Interval operator-(const Interval& a, const Interval& b);

}  // namespace heapline
