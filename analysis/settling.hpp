#pragma once

#include "record/run.hpp"

namespace heapline {

// Whether the samples so far answer what the record asks: its differences, or else its own figures.
bool is_settled(const ScenarioRecord& record);

}  // namespace heapline
