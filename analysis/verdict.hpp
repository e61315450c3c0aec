#pragma once

#include <cstdint>
#include <string_view>

#include "support/interval.hpp"

namespace heapline {

// Does the model match the hardware?
enum class Verdict : std::uint8_t { agrees, differs, inconclusive };
// Is a difference real, whatever the model says?
enum class Effect : std::uint8_t { more, less, negligible, unsettled };

std::string_view name_of(Verdict verdict);
std::string_view name_of(Effect effect);
// Under the heading "is it real?".
std::string_view answer_for(Effect effect);

inline constexpr double usual_tolerance = 0.10;
// A count's tolerance is taken of at least this share of the operation's accesses.
inline constexpr double least_share_of_accesses = 0.2;

// 10% of the measured value, and at least 2% of the operation's `accesses`.
double tolerance_of(const Interval& measured, double accesses);

// An equivalence test. A wide interval can only make the verdict inconclusive.
Verdict judge(double expected, const Interval& measured, double tolerance);

// `floor` is the least difference that matters.
Effect effect_of(const Interval& difference, double floor);

constexpr bool is_real(Effect effect) { return effect == Effect::more || effect == Effect::less; }

}  // namespace heapline
