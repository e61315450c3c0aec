#pragma once

#include "analysis/assessment.hpp"

namespace heapline {

// Adds the findings, the costs and the model's match to an assessment that has all else.
void add_findings(Assessment& all);

}  // namespace heapline
