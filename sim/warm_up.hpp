#pragma once

#include "sim/rounds.hpp"
#include "sim/simulation.hpp"

namespace heapline::sim {

// Lengths are for each thread.
struct WarmUp {
  Operations skimmed = 0, modelled = 0;
  bool has_filled = true;  // the caches
  // If the heap was too large to age, how many operations that would take.
  std::optional<Operations> ageing_left_out{};
  Operations run_length = 0;  // how many to count at first
};

// Runs without the model until the heap has aged and the caches would have filled, fills them from
// the lines that were touched last, and lets the model settle.
WarmUp warm_up(Simulation& simulation, Workload& workload, const Machine& machine, Rounds& rounds,
               const std::optional<RunLengths>& paired_with);

// For a scenario that sets its own warm-up.
Operations usual_run_length(Workload& workload);

}  // namespace heapline::sim
