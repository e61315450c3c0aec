#pragma once

#include <cstdint>
#include <random>

#include "sim/recording_code.hpp"
#include "workload/workload.hpp"

namespace heapline::sim {

// Executes a workload's threads. They take turns in a seeded random order, a
// whole operation at a time.
class Interleaving {
 public:
  Interleaving(Workload& workload, AccessLog& log, std::uint64_t seed, Bytes fetch_unit = 16_B);

  void operator()(Operations each);
  void trace_into(Interpreter::Trace* trace) { interpreter_.trace_into(trace); }
  [[nodiscard]] Interpreter::Counts counts() const {
    return interpreter_.counts() + compiled_counts_;
  }

 private:
  void run(Thread& thread, Operations operations);

  Threads& threads_;
  Interpreter interpreter_;
  std::unique_ptr<RecordingCode> compiled_;  // if it can be had
  Interpreter::Counts compiled_counts_;
  std::mt19937_64 random_;
};

}  // namespace heapline::sim
