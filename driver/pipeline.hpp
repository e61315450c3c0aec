#pragma once

#include <functional>

#include "driver/progress.hpp"
#include "record/run.hpp"

// The one way in which scenarios are run. `run`, `explain` and `validate` differ only in their
// stages.
namespace heapline {

// What went wrong with a stage's work on a scenario.
struct Trouble {
  std::string cause;
  bool is_fault;  // and not just more than this machine can do
};

enum class Completion : std::uint8_t { whole, some_were_killed };

// One step that each scenario takes, in a worker process. It either simulates or measures.
struct Stage {
  using Amendment = std::function<void(ScenarioRecord&)>;

  std::string_view activity;  // "simulating"
  std::function<bool(const ScenarioRecord&)> is_due;
  std::function<void(ScenarioRecord&, const Trouble&)> give_up;
  // Simulations run side by side. The workload is built, and not yet run.
  std::function<void(ScenarioRecord&, Workload&, const Machine&)> simulate{};
  std::uint64_t spare_heaps = 0;  // of memory that it takes beyond a prediction's
  // Measurements run alone, and once for scenarios that differ only in their machine. They are
  // given the indices of those, and of the others with the same baseline if they are `paired`.
  // A stage that needs no heap takes this form too.
  std::function<Amendment(const Run&, const std::vector<std::size_t>&, const Progress&)> measure{};
  bool is_paired = false;
  // In this process, before anything is asked whether it is due.
  std::function<Completion(const Run&, std::size_t cpus)> prepare{};
};
using Stages = std::vector<Stage>;

// Takes the scenarios through each stage that is due, but for those that have failed or been
// skipped already. Calls `changed` with a scenario's index after each. Throws Interrupted.
Completion complete(
    Run& run, const Stages& stages, std::size_t cpus,
    const std::function<void(std::size_t)>& changed = [](std::size_t) {});

}  // namespace heapline
