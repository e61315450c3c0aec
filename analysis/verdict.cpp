#include "analysis/verdict.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace heapline {

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"agrees", "differs", "inconclusive"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Effect effect) {
  constexpr std::array names{"more", "less", "negligible", "unsettled"};
  return names.at(static_cast<std::size_t>(effect));
}

double floor_of(Metric metric, double reference) {
  const MetricSpec& spec = spec_of(metric);
  return spec.floor * (spec.kind == MetricKind::time ? reference : 1);
}

double tolerance_of(const Interval& measured, double share, double floor) {
  return std::max(share * std::abs(measured.value), floor);
}

Verdict judge(double expected, const Interval& measured, double tolerance) {
  const double low = expected - tolerance;
  const double high = expected + tolerance;
  if (measured.low >= low && measured.high <= high) return Verdict::agrees;
  return measured.high < low || measured.low > high ? Verdict::differs : Verdict::inconclusive;
}

Effect effect_of(const Interval& difference, double floor) {
  if (difference.low >= -floor && difference.high <= floor) return Effect::negligible;
  if (difference.low > 0) return Effect::more;
  return difference.high < 0 ? Effect::less : Effect::unsettled;
}

}  // namespace heapline
