#pragma once

#include "analysis/assessment.hpp"

// An assessment in words: findings.cpp, costs.cpp, asides.cpp and causes.cpp.
namespace heapline {

// Adds the findings, the costs and the model's match to an assessment that has all else.
void add_findings(Assessment& all);

// Ranks what is set against the baseline into `all.costs`, and gives the sentences that sum them
// up: what the model predicts, and then what the hardware shows to be real. Empty if the run has no
// differences.
Texts rank_costs(Assessment& all);

// "wide references alone"
std::string_view words_for(AsideKind kind);
// What moving objects and wide references cost, each where that is most.
Texts aside_findings(const Assessment& all);

// Why an explained scenario misses, in words; its difference from its baseline first. No kernel,
// barrier or site is known here by name.
Texts sentences_on(const AssessedScenario& own, const Assessment& all);

// The misses that sentences and tables of causes tell of.
const std::vector<Metric>& headline_misses();

}  // namespace heapline
