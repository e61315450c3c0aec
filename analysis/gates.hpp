#pragma once

#include "analysis/assessment.hpp"

// What decides whether a run passes. Nothing passes that was not checked.
namespace heapline {

// Checks the scenario's expectations, and its verdicts if the run requires agreement.
void apply_gates(AssessedScenario& own, const Assessment& all);

Standing standing_of(const Assessment& all);

// "m.toml:8: predicted loads minus the baseline's was not checked: WHY"
std::string unchecked_text(const Bound& bound, std::string_view why);

// Whether the bound waits for a baseline that is in another shard.
bool is_deferred(const Bound& bound, const AssessedScenario& own, const Assessment& all);

// Calls `visit(part, figures, is_difference)` for all figures that can have verdicts.
void visit_judged(const AssessedScenario& own, const auto& visit) {
  for (const Part part : all_parts) {
    visit(part, own[part].total, false);
    visit(part, own[part].minus_baseline, true);
  }
}

// "l1d_misses minus the baseline's", "ns of the first calls"
std::string figure_name(std::string_view metric, Part part, bool is_difference);

}  // namespace heapline
