#pragma once

#include "sim/rounds.hpp"
#include "sim/simulation.hpp"
#include "sim/swings.hpp"

namespace heapline::sim {

struct Counted {
  const Simulation::Window& window;
  Operations operations;  // for each thread
  Swings swings;          // of the generated code's counts
  bool holds_still;
};

struct CountingPlan {
  Operations lead_in, length;
  bool may_double, with_timeline;
  std::function<void()> begin = [] {};  // is called after the lead-in
};

// The end of the warm-up, which the end of a counted round is compared with.
Operations lead_in_for(Operations run_length, Operations cycle);

// Counts whole rounds, of about the plan's length. It may double that until every miss rate is
// precise, or it has cost too much.
Counted count_in_rounds(Simulation& simulation, Rounds& rounds, const CountingPlan& plan);

}  // namespace heapline::sim
