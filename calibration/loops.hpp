#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hwmodel/machine.hpp"
#include "sim/time/timeline.hpp"
#include "workload/calibration_loop.hpp"
#include "workload/workload.hpp"

namespace heapline {

// The question that a loop is there to settle.
enum class Topic : std::uint8_t {
  clock,
  core,
  fences,
  l1d,
  l2,
  l3,
  dtlb,
  stlb,
  host_pages,
  overlap
};

struct TimedLoop {
  Topic topic;
  CalibrationLoop loop;
  Nanoseconds time = 0;                             // measured, for each operation
  double spread = 0;                                // of its repeats, as a share of that
  Nanoseconds quickest = 0;                         // of them
  std::shared_ptr<Workload> workload{};             // built when first simulated
  std::shared_ptr<const sim::Timeline> timeline{};  // on the model being tried

  void simulate_on(const Machine& machine);
};

void simulate_all(std::vector<TimedLoop>& loops, const Machine& machine);

// Sized by the levels that the host reports, which must include an L2 and both TLBs.
std::vector<TimedLoop> calibration_loops(const Machine& host);

}  // namespace heapline
