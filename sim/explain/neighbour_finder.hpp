#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "sim/explain/explanation.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// Finds sites that read parts of one object in turn, and how often a line's edge falls between.
// It counts places rather than accesses, so that one hot object doesn't stand for them all.
class NeighbourFinder {
 public:
  explicit NeighbourFinder(Bytes line) : line_(line) {}

  void add(const Access& access);
  [[nodiscard]] std::vector<Neighbours> neighbours() const;

 private:
  static constexpr std::uint64_t sample_limit = 1U << 17;

  struct Pairs {
    std::uint64_t accesses = 0;
    std::vector<std::pair<Address, Address>> places;
  };

  Bytes line_;
  std::uint64_t sampled_ = 0;
  Access previous_{};
  std::array<std::uint64_t, max_tags> accesses_{};
  std::map<std::pair<Site, Site>, Pairs> pairs_;
};

}  // namespace heapline::sim
