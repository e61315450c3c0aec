#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "hwmodel/machine.hpp"
#include "hwmodel/metric.hpp"
#include "sim/swings.hpp"
#include "workload/workload.hpp"

namespace heapline::sim {

class Observer;
struct Timeline;

// For each mutator operation.
struct Traffic {
  MetricValues metrics;
  std::map<std::string, MetricValues> sites;
};

struct Prediction {
  Traffic mutator;                     // or, if an operation is a cycle, its work on the methods
  std::optional<Traffic> first_calls;  // after that work
  std::optional<Traffic> collector;    // if it did anything
  CollectionCounts collections;        // in the counted operations
  std::map<std::string, double> slow_paths;
  double runtime_calls = 0;  // whose own instructions and stack traffic are not counted
  Absences absent;
  // The generated code's figures under each draw of page frames, where that moves them.
  std::map<Metric, std::vector<double>> by_draw;
  std::uint64_t frame_draw = 0;
  Swings swings;  // of the same figures, if the run's length was automatic

  Bytes heap_bytes;
  std::uint64_t lines = 0, pages = 0;  // that the mutator touched, in the warm-up too
  std::uint64_t new_lines = 0;  // of those, first touched in the counted operations; not stored
  std::optional<Operations> period;  // if its addresses go round in a short cycle

  Operations warmup = 0, operations = 0;      // for each thread
  Operations skimmed = 0, round = 0;          // in an automatic run
  std::optional<Operations> ageing_left_out;  // by its warm-up; not stored
  std::optional<bool> steady;                 // empty if the scenario set its own warm-up
  Checksum checksum;
  std::shared_ptr<const Timeline> timeline;  // that `ns` came from; it is not stored
};

// A scenario that sets its warm-up is modelled from its first operation, before it is known which
// draw of page frames is typical. If it asks for that one, it may have to start again.
struct UntypicalFrames : std::runtime_error {
  explicit UntypicalFrames(std::uint64_t draw)
      : runtime_error("the page frames are untypical"), typical_draw(draw) {}

  std::uint64_t typical_draw;
};

// The same scenario and machine always give the same prediction.
Prediction predict(const Scenario& scenario, const Machine& machine, Observer* observer = nullptr);
// With the scenario's workload, built but not yet run.
Prediction predict(Workload& workload, const Scenario& scenario, const Machine& machine,
                   Observer* observer = nullptr);

// The metrics that this model has no parts for.
Absences metrics_lacking_in(const Machine& machine, Bytes page);

// About the most that predict() takes, the heap included.
Bytes memory_to_predict(const Scenario& scenario, const Machine& machine);

}  // namespace heapline::sim
