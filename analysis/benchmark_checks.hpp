#pragma once

#include "record/run.hpp"

namespace heapline {

// Only those that find something. They need more of a prediction than a run stores, so they are
// made with it and recorded.
std::vector<BenchmarkCheck> benchmark_checks(const Scenario& scenario,
                                             const sim::Prediction& prediction,
                                             const Machine& machine);

}  // namespace heapline
