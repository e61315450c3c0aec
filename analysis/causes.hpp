#pragma once

#include "analysis/assessment.hpp"

namespace heapline {

// Why an explained scenario misses, in words; its difference from its baseline first. No kernel,
// barrier or site is known here by name.
Texts sentences_on(const AssessedScenario& own, const Assessment& all);

// The misses that sentences and tables of causes tell of.
const std::vector<Metric>& headline_misses();

}  // namespace heapline
