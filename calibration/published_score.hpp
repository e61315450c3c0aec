#pragma once

#include <nlohmann/json.hpp>

#include "analysis/assessment.hpp"
#include "calibration/published_tables.hpp"
#include "record/codec.hpp"

namespace heapline {

struct PublishedScore {
  Json json;  // "cells" has a row for each figure, and "targets" for each target
  Standing standing;
};

// `all` has a scenario for each row of the tables. If any lacks its prediction, no target is
// judged.
PublishedScore score_published(const std::vector<PublishedTable>& tables, const Assessment& all);
std::string published_table(const Json& score);

}  // namespace heapline
