#pragma once

#include <map>
#include <span>
#include <vector>

#include "hwmodel/metric.hpp"
#include "sim/caches/sets.hpp"
#include "sim/page_map.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// A figure under each draw of page frames, for the metrics that the draw moves.
using ByDraw = std::map<Metric, std::vector<double>>;

std::uint64_t seed_of_draw(std::uint64_t seed, std::uint64_t draw);

// Which pages meet in the L2's sets is luck. This replays the mutator's first accesses under
// several draws of page frames, to see how much that luck matters.
class FrameSurvey {
 public:
  FrameSurvey(const Machine& machine, const AddressSpace& space, std::size_t threads);

  // How many plain operations of each thread it should be given; 0 if frames are not drawn.
  [[nodiscard]] Operations length() const { return length_; }
  // Keeps only as many as it needs.
  void add(std::span<const Access> accesses);
  // With the operations that it was given, over all threads.
  void conclude(Operations operations, std::uint64_t seed);

  // The draw whose L2 misses are nearest to the mean; the first, unless that is far from it.
  [[nodiscard]] std::uint64_t typical_draw() const;
  // `predicted` is what the whole run gave under the draw `used`.
  [[nodiscard]] ByDraw figures(const MetricValues& predicted, std::uint64_t used) const;

 private:
  template <class Rows>
  void sift(std::span<const Access> accesses);
  [[nodiscard]] MetricValues replay(std::uint64_t seed) const;

  Machine machine_;
  AddressSpace space_;
  std::size_t threads_, wanted_ = 0;
  Operations length_ = 0;
  // For each core. An L1 that no draw can change is run only once, and its hits are left out.
  std::vector<Sets> l1s_;
  LargeVector<Access> kept_;
  std::vector<std::size_t> kept_by_step_;  // so far, after each so many accesses
  std::uint64_t given_ = 0, sifted_ = 0;
  ByDraw rates_;
};

}  // namespace heapline::sim
