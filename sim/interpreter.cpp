#include "sim/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace heapline::sim {
namespace {

using ir::Comparison;
using ir::Opcode;
using ir::Register;
using ir::Width;

const Site code_site{"code"};
// In instructions. A longer one has nearly always taken another wrong turn.
constexpr std::size_t longest_wrong_path = 96;

bool holds(Comparison comparison, std::uint64_t left, std::uint64_t right) {
  // The opposite of each comparison is one bit away.
  const auto number = static_cast<unsigned>(comparison);
  const unsigned outcomes =
      static_cast<unsigned>(left == right) | static_cast<unsigned>(left < right) << 1 |
      static_cast<unsigned>(left > right) << 2 | static_cast<unsigned>((left & right) != 0) << 3;
  return ((outcomes >> (number / 2) ^ number) & 1) != 0;
}

Address address_of(const ir::MemoryOperand& memory, ir::Context& context) {
  return Address{context[memory.base] + (context[memory.index] << memory.scale_shift) +
                 static_cast<std::uint64_t>(memory.displacement)};
}

std::uint64_t read(Address at, Width width) {
  switch (width) {
    case Width::w8: return *at.as<std::uint8_t>();
    case Width::w16: return *at.as<std::uint16_t>();
    case Width::w32: return *at.as<std::uint32_t>();
    case Width::w64: break;
  }
  return *at.as<std::uint64_t>();
}

void write(Address at, Width width, std::uint64_t value) {
  switch (width) {
    case Width::w8: *at.as<std::uint8_t>() = static_cast<std::uint8_t>(value); break;
    case Width::w16: *at.as<std::uint16_t>() = static_cast<std::uint16_t>(value); break;
    case Width::w32: *at.as<std::uint32_t>() = static_cast<std::uint32_t>(value); break;
    case Width::w64: *at.as<std::uint64_t>() = value; break;
  }
}

}  // namespace

void throw_stray(Site site, Address address) {
  throw ir::Fault(fmt::format("the {} access at {:#x} is outside the heap and its side structures",
                              site.name(), address.value()));
}

Interpreter::Steps Interpreter::steps_of(const std::vector<ir::Instruction>& body,
                                         const x86::Encoding& encoding, std::size_t number) {
  Steps steps;
  for (std::size_t i = 0; i < body.size(); ++i) {
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * static_cast<int>(body[i].width));
    steps.push_back({body[i], mask, encoding.instruction_counts[i], static_cast<std::uint16_t>(i),
                     static_cast<std::uint16_t>(number), encoding.offsets[i],
                     encoding.offsets[i + 1]});
  }
  return steps;
}

Interpreter::Interpreter(const ir::Program& program, AddressRange memory, AccessLog& log,
                         Bytes fetch_unit)
    : program_(program),
      memory_(memory),
      log_(log),
      fetch_unit_(fetch_unit),
      steps_(steps_of(program.instructions, x86::encode(program), 0)) {
  for (std::size_t method = 0; method < program.methods.size(); ++method) {
    methods_.push_back(
        steps_of(program.methods[method], x86::encode_method(program, method), method + 1));
  }
}

[[gnu::always_inline]] inline void Interpreter::fetch(const Step& step, Address entry,
                                                      std::size_t thread) {
  if (step.start == step.end) return;
  for (Address at{(entry.value() + step.start) & -fetch_unit_.count()};
       at < entry + Bytes{step.end}; at += fetch_unit_) {
    if (std::exchange(last_fetched_, at) == at) continue;
    log_.record({at, code_site, AccessKind::fetch, static_cast<std::uint8_t>(fetch_unit_.count()),
                 static_cast<std::uint8_t>(thread), step.index, step.body});
  }
}

void Interpreter::call(const Step& step, std::size_t thread, ir::Context& context,
                       std::uint64_t right) {
  ++counts_.runtime_calls;
  const std::uint64_t result =
      program_.runtime_functions[step.target](thread, context[step.left], right);
  std::fill(&context[Register::first_clobbered], &context[Register::thread], ir::clobber_pattern);
  context.floats.fill(ir::clobber_pattern);
  last_fetched_ = {};
  if (step.result != Register::none) context[step.result] = result;
}

[[gnu::always_inline]] inline std::uint64_t Interpreter::result_of(const Step& step,
                                                                   std::uint64_t left,
                                                                   std::uint64_t right,
                                                                   ir::Context& context) {
  const auto shift_count = [&] { return right & (8 * static_cast<unsigned>(step.width) - 1); };
  switch (step.opcode) {
    case Opcode::add: return left + right;
    case Opcode::subtract: return left - right;
    case Opcode::multiply: return left * right;
    case Opcode::bit_and: return left & right;
    case Opcode::bit_or: return left | right;
    case Opcode::bit_xor: return left ^ right;
    case Opcode::shift_left: return left << shift_count();
    case Opcode::shift_right: return left >> shift_count();
    case Opcode::highest_bit: return std::bit_width(left) - 1;
    case Opcode::address_of: return address_of(step.memory, context).value();
    default: return right;
  }
}

void Interpreter::predict(bool taken, const Step* other, const ir::Context& context) {
  TracedStep& branch = trace_->steps.back();
  const BranchPredictor::History before = trace_->branches.history();
  branch.mispredicted = !trace_->branches.foresees(branch.place, taken);
  if (branch.mispredicted && other != nullptr)
    follow_wrong_path(other, context, BranchPredictor::after(before, branch.place, !taken));
}

// It changes no memory, and takes each branch as it is guessed. It ends at what a CPU doesn't do
// on a guess, or the model can't: a locked instruction, a call, or a load that would fault.
void Interpreter::follow_wrong_path(const Step* next, ir::Context context,
                                    BranchPredictor::History history) {
  std::vector<TracedStep>& path = trace_->wrong_paths[trace_->steps.size() - 1];
  while (path.size() < longest_wrong_path) {
    const Step& step = *next++;
    TracedStep traced{&step, 0, step.index, step.x86_instructions};
    if (only_computes(step.opcode)) {
      context[step.result] =
          result_of(step, context[step.left] & step.mask,
                    (context[step.right] + step.immediate) & step.mask, context) &
          step.mask;
    } else if (step.opcode == Opcode::load) {
      const Address at = traced.address = address_of(step.memory, context);
      if (!trace_->arena.holds(at) || at.value() % static_cast<unsigned>(step.width) != 0) return;
      context[step.result] = read(at, step.width);
    } else if (step.opcode == Opcode::branch) {
      const bool taken = trace_->branches.guess(step.index, history);
      history = BranchPredictor::after(history, step.index, taken);
      if (taken) next = &steps_[step.target];
    } else if (step.opcode == Opcode::jump || step.opcode == Opcode::next_operation) {
      next = &steps_[step.opcode == Opcode::jump ? step.target : 0];
    } else if (step.opcode != Opcode::store && step.opcode != Opcode::prefetch &&
               step.opcode != Opcode::note) {
      return;
    }
    path.push_back(traced);
  }
}

template <bool in_method, bool traced>
const Interpreter::Step* Interpreter::branch(bool taken, const Step* target, const Step* next,
                                             const ir::Context& context) {
  if (taken) std::swap(target, next);
  if constexpr (traced) predict(taken, in_method ? nullptr : target, context);
  return next;
}

template <bool in_method, bool traced>
void Interpreter::execute(const Steps& steps, std::size_t thread, ir::Context& context,
                          Operations operations, Address entry) {
  std::uint64_t instructions = 0;
  const Step* const first = steps.data();
  for (const Step* next = first; operations > 0;) {
    const Step& step = *next++;
    instructions += step.x86_instructions;
    if constexpr (traced) {
      const auto method =
          static_cast<std::uint32_t>(in_method ? (entry - memory_.start).count() : 0);
      trace_->steps.push_back({&step, log_.position(), method + step.index, step.x86_instructions});
    }
    if constexpr (in_method) fetch(step, entry, thread);
    // Register::none reads as zero, and the immediate is zero beside a register.
    const std::uint64_t left = context[step.left] & step.mask;
    const std::uint64_t right = (context[step.right] + step.immediate) & step.mask;
    const auto give = [&](std::uint64_t value) { context[step.result] = value & step.mask; };
    const auto access = [&](AccessKind kind) {
      const Address at = address_of(step.memory, context);
      if (!memory_.contains(at)) throw_stray(step.site, at);
      log_.record({at, step.site, kind, static_cast<std::uint8_t>(step.width),
                   static_cast<std::uint8_t>(thread), step.index, step.body});
      return at;
    };

    if (only_computes(step.opcode)) {
      give(result_of(step, left, right, context));
      continue;
    }
    switch (step.opcode) {
      case Opcode::load: give(read(access(AccessKind::load), step.width)); break;
      case Opcode::prefetch: access(AccessKind::load); break;
      case Opcode::store: write(access(AccessKind::store), step.width, right); break;
      case Opcode::compare_and_swap: {
        const std::uint64_t found = read(access(AccessKind::load), step.width);
        write(access(AccessKind::store), step.width, found == left ? right : found);
        give(found);
        break;
      }
      case Opcode::fence:
        access(AccessKind::load);
        access(AccessKind::store);
        ++counts_.fences;
        break;
      case Opcode::float_from_bits: context.floats[step.target] = left; break;
      case Opcode::bits_from_float: give(context.floats[step.target]); break;
      case Opcode::load_float:
        context.floats[step.target] = read(access(AccessKind::load), step.width);
        break;
      case Opcode::store_float:
        write(access(AccessKind::store), step.width, context.floats[step.target]);
        break;
      case Opcode::branch:
        next = branch<in_method, traced>(holds(step.comparison, left, right), first + step.target,
                                         next, context);
        break;
      case Opcode::jump: next = first + step.target; break;
      case Opcode::call: call(step, thread, context, right); break;
      case Opcode::note: log_.note(step.slow_path); break;
      case Opcode::trap: throw ir::Fault(program_.faults[step.target](left));
      case Opcode::call_method:
        execute<true, traced>(methods_[program_.method_at(Address{left})], thread, context, 1,
                              Address{left});
        break;
      case Opcode::enter_method: break;
      case Opcode::patchable:
        give(read(entry + Bytes{step.end - static_cast<unsigned>(step.width)}, step.width));
        break;
      case Opcode::leave_method:
      case Opcode::next_operation:
        next = first;
        --operations;
        break;
      default: break;
    }
  }
  counts_.instructions += instructions;
}

void Interpreter::run(std::size_t thread, ir::Context& context, Operations operations) {
  if (trace_ != nullptr && thread == 0) {
    execute<false, true>(steps_, thread, context, operations, {});
  } else {
    execute<false, false>(steps_, thread, context, operations, {});
  }
}

}  // namespace heapline::sim
