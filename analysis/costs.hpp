#pragma once

#include "analysis/assessment.hpp"

namespace heapline {

// Ranks what is set against the baseline into `all.costs`, and gives the sentences that sum them
// up: what the model predicts, and then what the hardware shows to be real. Empty if the run has no
// differences.
Texts rank_costs(Assessment& all);

}  // namespace heapline
