#pragma once

#include "analysis/run_comparison.hpp"
#include "record/codec.hpp"
#include "report/document.hpp"

// The forms that assessments and comparisons are printed in. docs/results.md specifies the data.
namespace heapline {

// For people: the findings, one table, and what to beware of. The view may ask for more tables.
// `with_causes` adds the sections of `explain`.
std::string results_text(const Assessment& all, const View& view, bool with_causes = false);

// A section for each scenario that has an explanation.
void add_explanations(Document& document, const Assessment& all);

// The record, and beside it what the assessment made of that: what results.json holds.
Json results_json(const Assessment& all);

// For CSV, from results_json: a row for each scenario.
Json scenario_rows(const Json& results);
// Likewise: a row for each sentence, site, class of miss, point of a curve and instruction.
Json explanation_rows(const Json& results);

// A line for each scenario, in the Test Anything Protocol that `meson test` reads.
std::string results_tap(const Assessment& all);

// Without the view's details, predictions that agree are shown for the headlines only.
std::string comparison_text(const RunComparison& comparison, const View& view);
Json comparison_json(const RunComparison& comparison);
// For CSV: a row for each metric of each pair.
Json comparison_rows(const RunComparison& comparison);

}  // namespace heapline
