#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "sim/time/branch_predictor.hpp"
#include "support/large_vector.hpp"
#include "workload/heap/arena.hpp"
#include "workload/heap/bitmap.hpp"
#include "workload/ir/access_log.hpp"
#include "workload/ir/program.hpp"
#include "workload/x86/encoder.hpp"

namespace heapline::sim {

[[noreturn, gnu::cold]] void throw_stray(Site site, Address address);

// Runs a program on real memory and logs each access. Throws ir::Fault if the program traps, or
// strays outside `memory`. Within methods it also logs instruction fetch, and takes each patchable
// immediate from the code heap's bytes, so a missed patch has the effect that it has natively.
class Interpreter {
 public:
  struct Counts {
    std::uint64_t instructions = 0;  // of the x86-64 encoding
    std::uint64_t fences = 0;
    std::uint64_t runtime_calls = 0;

    bool operator==(const Counts&) const = default;
    Counts operator+(const Counts& more) const {
      return {instructions + more.instructions, fences + more.fences,
              runtime_calls + more.runtime_calls};
    }
    Counts operator-(const Counts& earlier) const {
      return {instructions - earlier.instructions, fences - earlier.fences,
              runtime_calls - earlier.runtime_calls};
    }
  };

  struct TracedStep {
    const ir::Instruction* instruction;
    std::uint64_t log_position;  // before it
    std::uint32_t place;         // in the code: the next instruction's is one more
    std::uint8_t x86_instructions;
    bool mispredicted = false;
    Address address{};  // only on a wrong path, which logs nothing
  };
  struct Trace {
    const Arena& arena;  // which a wrong path may read
    LargeVector<TracedStep> steps{};
    // What the CPU would have run after a mispredicted branch, by that branch's place in `steps`.
    std::map<std::size_t, std::vector<TracedStep>> wrong_paths{};
    BranchPredictor branches{};
  };

  // Code is fetched in aligned units, by default of the shortest line that a machine may have.
  Interpreter(const ir::Program& program, AddressRange memory, AccessLog& log,
              Bytes fetch_unit = 16_B);

  void run(std::size_t thread, ir::Context& context, Operations operations);
  // From now on the first thread's instructions go there too, unless it is null.
  void trace_into(Trace* trace) { trace_ = trace; }
  [[nodiscard]] bool traces() const { return trace_ != nullptr; }
  [[nodiscard]] const Counts& counts() const { return counts_; }

 private:
  struct Step : ir::Instruction {
    std::uint64_t mask;  // of its width
    std::uint8_t x86_instructions;
    std::uint16_t index, body;
    std::uint32_t start, end;  // of its encoding
  };
  using Steps = std::vector<Step>;

  static Steps steps_of(const std::vector<ir::Instruction>& body, const x86::Encoding& encoding,
                        std::size_t number);
  // A method's steps run once; `entry` is where it is installed.
  template <bool in_method, bool traced>
  void execute(const Steps& steps, std::size_t thread, ir::Context& context, Operations operations,
               Address entry);
  // The branch is the trace's last step. `other` is where it did not go, or null within a method.
  void predict(bool taken, const Step* other, const ir::Context& context);
  // Gives the step to go on with.
  template <bool in_method, bool traced>
  const Step* branch(bool taken, const Step* target, const Step* next, const ir::Context& context);
  void follow_wrong_path(const Step* next, ir::Context context, BranchPredictor::History history);
  // For the opcodes that only work on registers.
  static std::uint64_t result_of(const Step& step, std::uint64_t left, std::uint64_t right,
                                 ir::Context& context);
  void fetch(const Step& step, Address entry, std::size_t thread);

  void call(const Step& step, std::size_t thread, ir::Context& context, std::uint64_t right);

  const ir::Program& program_;
  AddressRange memory_;
  AccessLog& log_;
  Bytes fetch_unit_;
  Steps steps_;
  std::vector<Steps> methods_;
  Address last_fetched_;
  Counts counts_;
  Trace* trace_ = nullptr;
};

}  // namespace heapline::sim
