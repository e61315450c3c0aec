#pragma once

#include "analysis/assessment.hpp"
#include "report/document.hpp"

namespace heapline {

// For people: the findings, one table, and what to beware of. The view may ask for more tables.
// `with_causes` adds the sections of `explain`.
std::string results_text(const Assessment& all, const View& view, bool with_causes = false);

}  // namespace heapline
