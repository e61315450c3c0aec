#pragma once

#include "driver/arms.hpp"

namespace heapline {

struct MeasuringOptions {
  std::optional<CpuNumber> cpu;
  Texts sources;
  std::optional<double> budget;
  std::vector<Scenario> companions;  // in other shards
  Arms::Enough enough;
};

// Measures the scenarios of each baseline together with it, and with their asides' twins.
Stage measuring_stage(const MeasuringOptions& options);

}  // namespace heapline
