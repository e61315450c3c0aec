#pragma once

#include "analysis/assessment.hpp"
#include "record/codec.hpp"

// An assessment for programs. docs/results.md specifies each form.
namespace heapline {

// The record, and beside it what the assessment made of that: what results.json holds.
Json results_json(const Assessment& all);
Json scenario_json(const AssessedScenario& own, const Assessment& all);
Json to_json(const Figures& figures);

// For CSV, from results_json: a row for each scenario.
Json scenario_rows(const Json& results);
// Likewise: a row for each sentence, site, class of miss, point of a curve and instruction.
Json explanation_rows(const Json& results);

// A line for each scenario, in the Test Anything Protocol that `meson test` reads.
std::string results_tap(const Assessment& all);

}  // namespace heapline
