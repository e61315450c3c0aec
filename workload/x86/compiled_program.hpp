#pragma once

#include "support/units.hpp"
#include "workload/x86/encoder.hpp"
#include "workload/x86/executable_code.hpp"

namespace heapline::x86 {

#if defined(__x86_64__)
inline constexpr bool runs_here = true;
#else
inline constexpr bool runs_here = false;
#endif

// A program as machine code. Any number of threads may run it at once.
class CompiledProgram {
 public:
  // All that running it needs, for a caller that must touch no other memory.
  struct Entry {
    void (*code)(Frame*);
    const ir::Program* program;

    // Throws ir::Fault if the program traps. `hook` is for a hooked program.
    void run(std::size_t thread, ir::Context& context, Operations operations, Hook hook = {}) const;
  };

  explicit CompiledProgram(const ir::Program& program, const Options& options = {});

  [[nodiscard]] Entry entry() const { return {code_.entry<void(Frame*)>(), &program_}; }
  void run(std::size_t thread, ir::Context& context, Operations operations, Hook hook = {}) const {
    entry().run(thread, context, operations, hook);
  }

 private:
  const ir::Program& program_;
  ExecutableCode code_;
};

}  // namespace heapline::x86
