#pragma once

#include <memory>
#include <vector>

#include "workload/heap/threads.hpp"
#include "workload/x86/compiled_program.hpp"

namespace heapline::native {

// The lines that one thread's generated code touched last, in that order. They tell how long the
// kernel takes to fill the caches, and they can put the caches back as it left them.
class Trail {
 public:
  static constexpr std::size_t most_accesses = 1U << 20;

  Trail(const ir::Program& program, const Arena& arena);

  // Runs operations, and keeps their last `most_accesses`. Gives how many accesses they made.
  std::uint64_t follow(Thread& thread, Operations operations);
  [[nodiscard]] std::size_t lines() const { return lines_.size(); }
  void retrace() const;

 private:
  struct Log {
    std::uint64_t count;
    std::array<std::uint64_t, most_accesses> hooked_addresses;
  };

  Address origin_;
  std::unique_ptr<Log> log_;
  x86::ExecutableCode hook_;
  x86::CompiledProgram hooked_;
  std::vector<std::uint64_t> lines_;  // numbered from the origin; each once, the newest first
  std::vector<bool> is_listed_;       // all false between calls
};

}  // namespace heapline::native
