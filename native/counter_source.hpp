#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "hwmodel/machine.hpp"
#include "hwmodel/metric.hpp"

namespace heapline::native {

class Trial;

// A thread that runs the kernel, and the CPU it is pinned to.
struct Worker {
  pid_t thread;
  CpuNumber cpu;
};

// A warm kernel, ready to be measured. The calling thread is the first worker.
struct Subject {
  std::vector<Worker> workers;
  std::function<void()> prepare_region = [] {};  // uncounted, before each run of the region
  std::function<void()> run_region;
  Operations region_operations = 0;  // of all workers together
  // For a source that instruments the code: it runs a slice of this length itself.
  Trial* trial = nullptr;
  Operations slice_operations = 0;
  std::chrono::duration<double> access_time{};  // about, with pauses; the same on all sides
};

struct Reading {
  double value = 0;  // per operation
  double doubt = 0;  // its systematic error, as far as that is known; noise in this averages away
};
using MetricReadings = std::map<Metric, Reading>;

// Of one heap.
struct Readings {
  MetricReadings metrics;
  Absences absent;
  std::map<std::string, MetricReadings> sites;  // if the source can tell sites apart
};

// A way to count on real hardware. Opening one throws Unavailable where it can't work. It is given
// slices of several kernels, the sides of a comparison, in random order.
class CounterSource {
 public:
  virtual ~CounterSource() = default;

  // Throws Unavailable if it can't count this subject.
  virtual void take_slice(std::size_t side, const Subject& subject) = 0;
  // Comes first. A source may spend the time that the caches take to refill on a slice that needs
  // no warm ones, and then gives true.
  virtual bool take_rewarming_slice(std::size_t /*side*/, const Subject& /*subject*/) {
    return false;
  }
  // Between slices, for a source that takes its scale from known loops.
  virtual void take_standards(std::chrono::nanoseconds /*about*/) {}
  // By side, over the slices since it was last asked.
  virtual std::map<std::size_t, Readings> take_readings() = 0;
  // What a region should last, so that starting and stopping the source vanishes in it.
  [[nodiscard]] virtual std::chrono::nanoseconds shortest_region() const { return {}; }
};

// A source that counts a region whole. Its readings are the means of its slices'.
class RegionCounter : public CounterSource {
 public:
  virtual Readings read(const Subject& subject) = 0;

  void take_slice(std::size_t side, const Subject& subject) final {
    slices_[side].push_back(read(subject));
  }
  std::map<std::size_t, Readings> take_readings() final;

 private:
  std::map<std::size_t, std::vector<Readings>> slices_;
};

}  // namespace heapline::native
