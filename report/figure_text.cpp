#include "report/figure_text.hpp"

#include <fmt/core.h>

#include <cmath>

namespace heapline {
namespace {

std::string with_digits(double value, int digits) {
  const double size = std::abs(value);
  if (size >= std::pow(10, digits) && size < 1e20) return fmt::format("{:.0f}", value);
  return fmt::format("{:.{}g}", value, size >= 1 ? digits + 1 : digits);
}

}  // namespace

std::string figure_text(double value) { return with_digits(value, 5); }

std::string reach_text(const Interval& interval) {
  const double below = interval.value - interval.low;
  const double above = interval.high - interval.value;
  if (below + above <= 1e-5 * std::abs(interval.value)) return "";
  if (std::abs(above - below) <= 0.2 * above) return "+-" + with_digits(std::max(above, below), 2);
  return fmt::format("{} to {}", with_digits(interval.low, 3), with_digits(interval.high, 3));
}

}  // namespace heapline
