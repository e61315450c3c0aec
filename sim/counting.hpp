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

// Counts two halves of whole rounds, about `length` in all. With `may_double`, it doubles the run
// until the halves agree and every count is precise, or it has cost too much.
Counted count_in_halves(Simulation& simulation, Rounds& rounds, Operations length, bool may_double,
                        bool with_timeline);

}  // namespace heapline::sim
