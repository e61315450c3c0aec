#pragma once

#include "driver/arms.hpp"

namespace heapline {

// The arms' stages, between one that predicts with causes and one that measures each instruction.
// Gives each scenario of `run` an explanation for them to fill.
Stages explaining_stages(Run& run, const Arms& arms, const RunOptions& options);

}  // namespace heapline
