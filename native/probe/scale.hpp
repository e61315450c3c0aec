#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "native/probe/latencies.hpp"

namespace heapline::native {

// The times of accesses of which a known share misses each level, from the first level on.
struct Standard {
  Latencies latencies;
  std::vector<double> miss_ratios;
};

// Turns times into miss ratios, by interpolating between standards. The clock may tick far more
// slowly than the levels differ, so no single time is ever classified.
class Scale {
 public:
  // One standard that always hits, and then for each level one that mostly misses it. A third
  // level's ratios are not given: its standard always misses, and the others' are read off that.
  explicit Scale(std::vector<Standard> standards);

  // How many levels, from the first, the standards tell apart.
  [[nodiscard]] std::size_t levels() const { return features_.size(); }
  // Noise may take a ratio a little below 0 or above 1. It is left there, so that sums are
  // unbiased.
  [[nodiscard]] std::vector<double> miss_ratios(const Latencies& observed) const;

 private:
  std::vector<std::function<double(double)>> features_;
  std::vector<std::vector<double>> weights_;  // by level: a constant, and one for each feature
};

}  // namespace heapline::native
