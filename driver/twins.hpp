#pragma once

#include "record/run.hpp"

// The scenarios that are run beside those of a sweep, so that what is not a barrier's own cost can
// be shown apart.
namespace heapline {

// Empty where it would say nothing, or can't exist.
std::optional<Scenario> twin_of(const Scenario& scenario, AsideKind kind, const Baseline& baseline);

// Gives each scenario that has a baseline its asides, with no figures yet.
void plan_asides(Run& run);

}  // namespace heapline
