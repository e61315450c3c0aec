#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "sim/interpreter.hpp"
#include "workload/x86/compiled_program.hpp"

namespace heapline::sim {

// The interpreter's job, several times as fast: the program as machine code
// that writes its own log. The interpreter is its oracle, and the two can take turns.
class RecordingCode {
 public:
  // Null for a program with methods, or where machine code can't run.
  static std::unique_ptr<RecordingCode> compile(const ir::Program& program, AddressRange memory,
                                                AccessLog& log);

  RecordingCode(const ir::Program& program, AddressRange memory, AccessLog& log);
  RecordingCode(const RecordingCode&) = delete;
  RecordingCode& operator=(const RecordingCode&) = delete;

  void run(std::size_t thread, ir::Context& context, Operations operations);
  // What it has executed since this was last called. It also notes their slow paths in the log.
  Interpreter::Counts take_counts();

 private:
  // What the code reads and writes.
  struct Desk {
    Access *next = nullptr, *end = nullptr;
    Address kept{};  // between the two records of a locked instruction
    Address lowest{};
    Bytes extent{};
    const void* detour = nullptr;
  };

  // Instructions that always run together.
  struct Block {
    Interpreter::Counts counts;
    std::vector<SlowPath> slow_paths;
    std::uint64_t runs = 0;
  };

  [[nodiscard]] ir::Program with_log_in_step(ir::Program program);
  void find_blocks();
  void emit_before(x86::Assembler& a, std::size_t instruction, std::uint32_t exit_label);
  void emit_record(x86::Assembler& a, std::size_t instruction, AccessKind kind,
                   std::uint32_t exit_label);
  // Called when the log is full or an access strays. True if the run must end.
  static bool attend(RecordingCode* self) noexcept;
  void take_room();
  void hand_over();

  AccessLog& log_;
  AddressRange memory_;
  ir::Program program_;
  Desk desk_;
  std::uint8_t thread_ = 0;
  Access spare_{};  // takes the last record of a run that has failed
  std::vector<Block> blocks_;
  std::vector<Block*> block_starting_at_;  // by instruction
  std::exception_ptr failure_;             // machine code can't unwind
  std::optional<x86::ExecutableCode> detour_;
  std::optional<x86::CompiledProgram> code_;
};

}  // namespace heapline::sim
