#pragma once

#include <chrono>
#include <deque>
#include <random>

#include "hwmodel/machine.hpp"
#include "hwmodel/metric.hpp"
#include "native/probe/scale.hpp"
#include "native/probe/site_sampler.hpp"
#include "workload/workload.hpp"

namespace heapline::native {

inline constexpr double checked_ratio = 0.5;  // of misses, in every check

// The levels that one kind of timing tells apart, the caches or the TLBs, with uniform reads whose
// miss ratios in them are known. Whatever the replacement policy, such reads hit a level in the
// share of their lines or pages that it holds.
class Ladder {
 public:
  // What its loops gave since it was last asked.
  struct Calibration {
    Scale scale;
    std::vector<double> checks;  // by level: what the scale reads where half miss
  };

  // The host has an L2 for loads, and a second TLB for translations.
  Ladder(const Machine& host, Timed timed);

  [[nodiscard]] const Stopwatch& stopwatch() const { return stopwatch_; }
  [[nodiscard]] const std::vector<Metric>& metrics() const { return metrics_; }

  // Runs each loop once, in random order, through the code that samples kernels.
  void run_loops(std::chrono::nanoseconds about, std::mt19937_64& random);
  // It also tunes the stopwatch again, since the core's clock may have changed.
  Calibration take_calibration();

 private:
  struct Loop {
    Loop(const Scenario& scenario, std::uint64_t item_count, const Stopwatch& timing);

    std::uint64_t items;
    Workload workload;
    x86::CompiledProgram code;
    SiteSampler sampler;
    const Stopwatch& stopwatch;
    SiteSamples samples;
  };

  void add_loop(std::uint64_t items, const Stopwatch& stopwatch);

  Timed timed_;
  Stopwatch stopwatch_{timed_}, flushing_{Timed::flushed_load};
  ListSpace lists_;
  std::vector<Metric> metrics_;
  std::array<std::uint64_t, 2> capacities_;  // of the first two levels, in lines or pages
  std::deque<Loop> loops_;                   // a standard more than there are levels; two checks
};

}  // namespace heapline::native
