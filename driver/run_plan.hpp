#pragma once

#include "driver/arms.hpp"

namespace heapline {

// With several machines each scenario stands once for each, the machine varying slowest.
Run planned_run(std::vector<ScenarioRecord> scenarios, std::vector<Machine> machines,
                const Arms& arms);

struct RunPlan {
  Run run;  // of which nothing has run yet
  Arms arms;
};

// From a manifest. Throws an InputError, or Unavailable.
RunPlan plan_run(const RunOptions& options);

}  // namespace heapline
