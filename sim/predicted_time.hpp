#pragma once

#include "sim/prediction.hpp"

namespace heapline::sim {

// To a prediction that has its counts. A run of automatic length also gets the time's swings.
void add_time(Prediction& prediction, Timeline timeline, const Machine& machine, bool is_automatic);

}  // namespace heapline::sim
