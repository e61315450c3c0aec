#pragma once

#include <cstdint>
#include <vector>

#include "sim/explain/explanation.hpp"
#include "sim/explain/reuse_stack.hpp"

namespace heapline::sim {

// Counts reuse distances between the sizes of a miss-ratio curve: the powers of two, the points
// halfway between, and the sizes of `first`, the L2 and the L3.
class MissCurve {
 public:
  MissCurve(const Machine& machine, const MachineLevel<Cache>& first);

  void add(const Reuse& reuse);
  // It ends where the machine's caches have, and more capacity would save nothing.
  [[nodiscard]] std::vector<CurvePoint> points(double operations) const;

 private:
  static constexpr std::uint32_t near = 1024;

  [[nodiscard]] std::size_t first_point_past(std::uint64_t distance, std::size_t from) const;

  // That point for each short distance, and for the shortest of each bit width.
  std::vector<std::uint8_t> near_points_;
  std::vector<std::size_t> points_by_width_;
  std::vector<CurvePoint> points_;
  std::vector<std::uint64_t> ways_;        // of each point
  std::vector<std::uint64_t> first_hits_;  // accesses that hit from this point on; last: never
};

}  // namespace heapline::sim
