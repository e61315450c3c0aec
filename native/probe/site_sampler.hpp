#pragma once

#include "native/probe/stopwatch.hpp"
#include "workload/heap/threads.hpp"
#include "workload/x86/compiled_program.hpp"

namespace heapline::native {

struct SiteSamples {
  LatenciesBySite sites;  // one for each access of the timed operations
  double operations = 0;  // that were timed
};

// Runs a program with now and then an operation in which every access is timed, the runtime's too.
// That operation is a copy of the code of its own: a branch on "is this the sample?" would let
// speculation fetch the line early.
class SiteSampler {
 public:
  static constexpr Operations usual_gap = 32;

  // About `gap` plain operations lie between two that are timed.
  explicit SiteSampler(const ir::Program& program, Operations gap = usual_gap);

  // What one thread samples with. The other operations are those of `plain`.
  struct Means {
    x86::CompiledProgram::Entry plain;
    const Stopwatch& stopwatch;
    ListSpace& lists;
    std::uint64_t seed;  // chooses which operations are timed
  };

  void run(const Means& means, Thread& thread, Operations operations, SiteSamples& samples) const;

 private:
  struct Batch {
    Operations left, first_gap, timed = 0;
  };

  [[nodiscard]] Batch fill_list(const Means& means, Thread& thread, Batch batch, std::uint64_t seed,
                                TimingList& list) const;

  x86::CompiledProgram fenced_, timed_;
  Operations gap_, lead_in_;
};

}  // namespace heapline::native
