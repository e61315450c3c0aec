#pragma once

#include "analysis/run_comparison.hpp"
#include "record/codec.hpp"
#include "report/document.hpp"

namespace heapline {

// Without the view's details, predictions that agree are shown for the headlines only.
std::string comparison_text(const RunComparison& comparison, const View& view);
Json comparison_json(const RunComparison& comparison);
// For CSV: a row for each metric of each pair.
Json comparison_rows(const RunComparison& comparison);

}  // namespace heapline
