#pragma once

#include <cstddef>
#include <vector>

#include "analysis/assessment.hpp"
#include "driver/arms.hpp"
#include "hwmodel/affinity.hpp"

// Where a program that links the library starts.
namespace heapline {

using Results = Assessment;

// Runs each scenario on each machine, in worker processes, and assesses them against the first
// one's barrier. It stores nothing, and prints only progress. Throws Interrupted, of workers.hpp.
Results run_scenarios(std::vector<ScenarioRecord> scenarios, std::vector<Machine> machines,
                      const Arms& arms, std::size_t jobs = usable_cpus());

}  // namespace heapline
