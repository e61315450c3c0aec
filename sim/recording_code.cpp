#include "sim/recording_code.hpp"

#include <array>
#include <bit>
#include <cstddef>
#include <utility>

#include "workload/x86/assembler.hpp"

namespace heapline::sim {
namespace {

using asmjit::x86::dword_ptr, asmjit::x86::qword_ptr;
using ir::Opcode;
namespace reg = asmjit::x86::regs;

// Calls `function` with `argument`, and keeps every register that a program may use.
std::vector<std::uint8_t> detour_code(Address function, Address argument) {
  // An odd number, which with the return address keeps the stack aligned.
  constexpr std::array saved{reg::rcx, reg::rsi, reg::rdi, reg::r8, reg::r9, reg::r10, reg::r11};
  constexpr std::int32_t float_bytes = 8 * ir::float_registers;
  x86::Assembler a;
  for (const auto& each : saved) a.push(each);
  a.sub(reg::rsp, float_bytes);
  for (std::int32_t i = 0; 8 * i < float_bytes; ++i)
    a.movq(qword_ptr(reg::rsp, 8 * i), reg::xmm(i));
  a.mov(reg::rdi, argument.value());
  a.mov(reg::rax, function.value());
  a.call(reg::rax);
  for (std::int32_t i = 0; 8 * i < float_bytes; ++i)
    a.movq(reg::xmm(i), qword_ptr(reg::rsp, 8 * i));
  a.add(reg::rsp, float_bytes);
  for (std::size_t i = saved.size(); i-- > 0;) a.pop(saved[i]);
  a.ret();
  return a.finish();
}

bool ends_block(Opcode opcode) {
  return opcode == Opcode::branch || opcode == Opcode::jump || opcode == Opcode::trap ||
         opcode == Opcode::next_operation;
}

}  // namespace

std::unique_ptr<RecordingCode> RecordingCode::compile(const ir::Program& program,
                                                      AddressRange memory, AccessLog& log) {
  if (!x86::runs_here || !program.methods.empty()) return nullptr;
  try {
    return std::make_unique<RecordingCode>(program, memory, log);
  } catch (const Unavailable&) {
    return nullptr;  // a security policy forbids executable memory
  }
}

RecordingCode::RecordingCode(const ir::Program& program, AddressRange memory, AccessLog& log)
    : log_(log), memory_(memory), program_(with_log_in_step(program)) {
  find_blocks();
  detour_.emplace(
      detour_code(Address{reinterpret_cast<std::uintptr_t>(attend)}, Address::of(this)));
  desk_ = {.lowest = memory.start, .extent = memory.size(), .detour = detour_->entry<const void>()};
  code_.emplace(program_,
                x86::Options{.before_each = std::bind_front(&RecordingCode::emit_before, this)});
}

// The runtime writes to the same log.
ir::Program RecordingCode::with_log_in_step(ir::Program program) {
  for (ir::RuntimeFunction& function : program.runtime_functions) {
    function = [this, inner = function](std::size_t thread, std::uint64_t first,
                                        std::uint64_t second) {
      std::uint64_t result = 0;
      try {
        hand_over();
        result = inner(thread, first, second);
        take_room();
      } catch (...) {
        failure_ = std::current_exception();
        desk_.next = &spare_;
        desk_.end = nullptr;  // so the next access ends the run
      }
      return result;
    };
  }
  return program;
}

void RecordingCode::find_blocks() {
  const std::vector<ir::Instruction>& body = program_.instructions;
  std::vector<bool> starts(body.size() + 1);
  starts[0] = true;
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (ends_block(body[i].opcode)) starts[i + 1] = true;
    if (body[i].opcode == Opcode::branch || body[i].opcode == Opcode::jump)
      starts[body[i].target] = true;
  }
  const x86::Encoding plain = x86::encode(program_);
  blocks_.reserve(body.size());  // the code holds their addresses
  for (std::size_t i = 0; i < body.size(); ++i) {
    block_starting_at_.push_back(starts[i] ? &blocks_.emplace_back() : nullptr);
    Block& block = blocks_.back();
    block.counts.instructions += plain.instruction_counts[i];
    block.counts.fences += body[i].opcode == Opcode::fence ? 1 : 0;
    block.counts.runtime_calls += body[i].opcode == Opcode::call ? 1 : 0;
    if (body[i].opcode == Opcode::note) block.slow_paths.push_back(body[i].slow_path);
  }
}

void RecordingCode::emit_before(x86::Assembler& a, std::size_t instruction,
                                std::uint32_t exit_label) {
  if (Block* const block = block_starting_at_[instruction]) {
    a.mov(reg::rdx, Address::of(&block->runs).value());
    a.add(qword_ptr(reg::rdx), 1);
  }
  const Opcode opcode = program_.instructions[instruction].opcode;
  if (!accesses_memory(opcode)) return;
  const bool loads = opcode != Opcode::store && opcode != Opcode::store_float;
  const bool stores =
      opcode != Opcode::load && opcode != Opcode::load_float && opcode != Opcode::prefetch;
  const auto kept_address = [&] {
    a.mov(reg::rdx, Address::of(&desk_.kept).value());
    return qword_ptr(reg::rdx);
  };
  if (loads && stores) a.mov(kept_address(), reg::rax);
  if (loads) emit_record(a, instruction, AccessKind::load, exit_label);
  if (loads && stores) a.mov(reg::rax, kept_address());
  if (stores) emit_record(a, instruction, AccessKind::store, exit_label);
}

void RecordingCode::emit_record(x86::Assembler& a, std::size_t instruction, AccessKind kind,
                                std::uint32_t exit_label) {
  const ir::Instruction& in = program_.instructions[instruction];
  const auto words =
      std::bit_cast<std::array<std::int32_t, 4>>(Access{{},
                                                        in.site,
                                                        kind,
                                                        static_cast<std::uint8_t>(in.width),
                                                        0,
                                                        static_cast<std::uint16_t>(instruction)});
  const auto desk = [](std::size_t offset) {
    return qword_ptr(reg::rdx, static_cast<std::int32_t>(offset));
  };
  const asmjit::Label unusual = a.newLabel();
  const asmjit::Label done = a.newLabel();

  a.mov(reg::rdx, Address::of(&desk_).value());
  a.mov(reg::rdx, desk(offsetof(Desk, next)));
  a.mov(qword_ptr(reg::rdx), reg::rax);
  a.mov(dword_ptr(reg::rdx, 8), words[2]);
  a.mov(dword_ptr(reg::rdx, 12), words[3]);
  a.mov(reg::rdx, Address::of(&desk_).value());
  a.sub(reg::rax, desk(offsetof(Desk, lowest)));
  a.cmp(reg::rax, desk(offsetof(Desk, extent)));
  a.mov(reg::rax, desk(offsetof(Desk, next)));
  a.lea(reg::rax, qword_ptr(reg::rax, sizeof(Access)));
  a.mov(desk(offsetof(Desk, next)), reg::rax);
  a.jae(unusual);
  a.cmp(reg::rax, desk(offsetof(Desk, end)));
  a.jb(done);
  a.bind(unusual);
  a.call(desk(offsetof(Desk, detour)));
  a.test(reg::al, reg::al);
  a.jnz(asmjit::Label(exit_label));
  a.bind(done);
}

void RecordingCode::take_room() {
  const std::span<Access> room = log_.room();
  desk_.next = room.data();
  desk_.end = room.data() + room.size();
}

// The code writes every record as the first thread's.
void RecordingCode::hand_over() {
  if (thread_ != 0) {
    for (Access* own = log_.room().data(); own != desk_.next; ++own) own->thread = thread_;
  }
  log_.written_up_to(desk_.next);
}

bool RecordingCode::attend(RecordingCode* self) noexcept {
  if (self->failure_) return true;
  try {
    const Access& last = self->desk_.next[-1];
    if (!self->memory_.contains(last.address)) throw_stray(last.site, last.address);
    self->hand_over();
    self->take_room();
    return false;
  } catch (...) {
    self->failure_ = std::current_exception();
    return true;
  }
}

void RecordingCode::run(std::size_t thread, ir::Context& context, Operations operations) {
  thread_ = static_cast<std::uint8_t>(thread);
  take_room();
  code_->run(thread, context, operations);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  hand_over();
}

Interpreter::Counts RecordingCode::take_counts() {
  Interpreter::Counts counts;
  for (Block& block : blocks_) {
    const std::uint64_t runs = std::exchange(block.runs, 0);
    counts.instructions += runs * block.counts.instructions;
    counts.fences += runs * block.counts.fences;
    counts.runtime_calls += runs * block.counts.runtime_calls;
    for (const SlowPath path : block.slow_paths) log_.note(path, runs);
  }
  return counts;
}

}  // namespace heapline::sim
