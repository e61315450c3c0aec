#pragma once

#include <cstdint>
#include <string_view>

#include "hwmodel/metric.hpp"
#include "support/interval.hpp"

namespace heapline {

// Does the model match the hardware?
enum class Verdict : std::uint8_t { agrees, differs, inconclusive };
// Is a difference real, whatever the model says?
enum class Effect : std::uint8_t { more, less, negligible, unsettled };

std::string_view name_of(Verdict verdict);
std::string_view name_of(Effect effect);

inline constexpr double usual_tolerance = 0.10, tolerance_of_a_difference = 0.25;

// The least difference that matters. A time's is a share of `reference`.
double floor_of(Metric metric, double reference);

// That `share` of the measured value, and at least the floor.
double tolerance_of(const Interval& measured, double share, double floor);

// An equivalence test. A wide interval can only make the verdict inconclusive.
Verdict judge(double expected, const Interval& measured, double tolerance);

// `floor` is the least difference that matters.
Effect effect_of(const Interval& difference, double floor);

constexpr bool is_real(Effect effect) { return effect == Effect::more || effect == Effect::less; }

}  // namespace heapline
