#include "driver/run_scenarios.hpp"

#include "driver/run_plan.hpp"

namespace heapline {

Results run_scenarios(std::vector<ScenarioRecord> scenarios, std::vector<Machine> machines,
                      const Arms& arms, std::size_t jobs) {
  Run run = planned_run(std::move(scenarios), std::move(machines), arms);
  complete(run, arms.stages(), jobs);
  return assess(std::move(run));
}

}  // namespace heapline
