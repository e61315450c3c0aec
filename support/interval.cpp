#include "support/interval.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>

namespace heapline {

double reach_of_mean(double standard_error, double repeats) {
  return quantile(boost::math::students_t(repeats - 1), 0.975) * standard_error;
}

Interval signed_interval_of(std::span<const double> samples, double doubt) {
  const auto count = static_cast<double>(samples.size());
  const double mean = boost::math::statistics::mean(samples.begin(), samples.end());
  const double error =
      std::sqrt(boost::math::statistics::sample_variance(samples.begin(), samples.end()) / count);
  const double reach = reach_of_mean(error, count) + doubt;
  return {mean, mean - reach, mean + reach, error};
}

Interval interval_of(std::span<const double> samples, double doubt) {
  Interval interval = signed_interval_of(samples, doubt);
  if (interval.value < 0) interval.high -= interval.value;  // it keeps its reach above the mean
  for (double* figure : {&interval.value, &interval.low}) *figure = std::max(*figure, 0.0);
  return interval;
}

Interval operator-(const Interval& a, const Interval& b) {
  const double value = a.value - b.value;
  return {value, value - std::hypot(a.value - a.low, b.high - b.value),
          value + std::hypot(a.high - a.value, b.value - b.low),
          std::hypot(a.standard_error, b.standard_error)};
}

}  // namespace heapline
