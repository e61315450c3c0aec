#pragma once

#include <string>

#include "support/interval.hpp"

namespace heapline {

// For a table: whole numbers in full, others to about five digits.
std::string figure_text(double value);

// "+-0.12", or "0.3 to 3.2" if it is lopsided. Empty if it is below the digits shown.
std::string reach_text(const Interval& interval);

}  // namespace heapline
