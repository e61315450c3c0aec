#pragma once

#include "calibration/scorecard.hpp"
#include "record/codec.hpp"

namespace heapline {

// "metrics" has a row for each.
Json scorecard_json(const Scorecard& card, const Assessment& all);
std::string scorecard_table(const Json& card);

}  // namespace heapline
