#pragma once

#include "analysis/assessment.hpp"
#include "report/document.hpp"

namespace heapline {

// A section for each scenario that has an explanation.
void add_explanations(Document& document, const Assessment& all);

}  // namespace heapline
