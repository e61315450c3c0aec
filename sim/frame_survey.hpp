#pragma once

#include <map>
#include <span>
#include <vector>

#include "hwmodel/metric.hpp"
#include "sim/page_map.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// A figure under each draw of page frames, for the metrics that the draw moves.
using ByDraw = std::map<Metric, std::vector<double>>;

std::uint64_t seed_of_draw(std::uint64_t seed, std::uint64_t draw);
// The draw whose L2 misses are nearest to the mean; the first, unless that is far from it.
std::uint64_t typical_draw(const ByDraw& figures);

// Which pages meet in the L2's sets is luck. This replays a stretch of the mutator's accesses under
// other draws of page frames, to see how much that luck matters.
class FrameSurvey {
 public:
  FrameSurvey(const Machine& machine, const AddressSpace& space, std::size_t threads);

  // Keeps only as many as it needs.
  void add(std::span<const Access> accesses);
  // `predicted` is what the whole run gave under the draw `used`.
  [[nodiscard]] ByDraw figures(const MetricValues& predicted, std::uint64_t seed,
                               std::uint64_t used) const;

 private:
  [[nodiscard]] MetricValues replay(std::uint64_t seed) const;

  const Machine& machine_;
  AddressSpace space_;
  std::size_t threads_, wanted_ = 0;
  std::vector<Access> accesses_;
};

}  // namespace heapline::sim
