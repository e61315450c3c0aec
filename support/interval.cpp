#include "support/interval.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>

namespace heapline {

double reach_of_mean(double standard_error, double repeats) {
  return quantile(boost::math::students_t(repeats - 1), 0.975) * standard_error;
}

Interval interval_of(std::span<const double> samples, double doubt) {
  const auto count = static_cast<double>(samples.size());
  const double mean = boost::math::statistics::mean(samples.begin(), samples.end());
  const double error =
      std::sqrt(boost::math::statistics::sample_variance(samples.begin(), samples.end()) / count);
  const double reach = reach_of_mean(error, count) + doubt;
  return {mean, std::max(0.0, mean - reach), mean + reach, error};
}

Interval operator-(const Interval& a, const Interval& b) {
  const double value = a.value - b.value;
  return {value, value - std::hypot(a.value - a.low, b.high - b.value),
          value + std::hypot(a.high - a.value, b.value - b.low),
          std::hypot(a.standard_error, b.standard_error)};
}

}  // namespace heapline
