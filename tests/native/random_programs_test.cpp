// The interpreter against the machine code, on seeded random programs of all that an Emitter
// offers.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "sim/recording_code.hpp"
#include "workload/ir/emitter.hpp"
#include "workload/x86/compiled_program.hpp"

namespace heapline::ir {
namespace {

const Site data_site{"data"};
const SlowPath rare_path{"rare"};
constexpr std::size_t data_words = 64;
constexpr std::size_t variable_count = 5;

// Data, then the thread's record.
using Words = std::array<std::uint64_t, data_words + Emitter::spill_bytes / 8>;
using Calls = std::vector<std::array<std::uint64_t, 2>>;

class Writer {
 public:
  Writer(std::uint64_t seed, Calls& calls)
      : random_(seed), calls_(calls), e_(0, static_cast<Save>(seed % 3)) {
    for (std::size_t i = 0; i < variable_count; ++i) variables_.push_back(e_.variable(width()));
    for (std::uint64_t left = below(4); left > 0; --left) floats_.push_back(e_.float_variable());
  }

  // The data's address is the heap base.
  Program write(Context& context) {
    for (const Value& value : variables_) {
      context[value.where()] = value.width() == Width::w64 ? constant() : constant() & UINT32_MAX;
    }
    for (const Float one : floats_) context.floats[one.number] = constant();
    for (int i = 0; i < 30; ++i) statement(0);
    return e_.finish();
  }

 private:
  std::uint64_t below(std::uint64_t end) { return random_() % end; }
  Width width() { return below(2) == 0 ? Width::w32 : Width::w64; }
  const Value& variable() { return variables_[below(variables_.size())]; }

  // Mostly near where an encoding changes.
  std::uint64_t constant() {
    constexpr std::array<std::uint64_t, 7> edges{0, 32, 64, 128, 1U << 15, 1U << 31, 1ULL << 32};
    if (below(4) == 0) return random_();
    const std::uint64_t edge = edges.at(below(edges.size()));
    const std::uint64_t near = edge + below(3) - 1;
    return below(3) == 0 ? -near : near;
  }

  Operand operand() { return below(2) == 0 ? Operand(variable()) : Operand(constant()); }

  Opcode arithmetic() {
    constexpr auto first = static_cast<unsigned>(Opcode::add);
    return static_cast<Opcode>(first +
                               below(static_cast<unsigned>(Opcode::shift_right) - first + 1));
  }

  // Aligned for any width.
  Memory memory() {
    const auto displacement = static_cast<std::int32_t>(8 * below(data_words / 2));
    if (below(2) == 0) return {e_.heap_base(), displacement};
    const auto scale = static_cast<std::uint8_t>(below(4));
    return {e_.heap_base(), displacement, variable() & (0xF8 >> scale), scale};
  }

  Condition condition() { return {static_cast<Comparison>(below(8)), variable(), operand()}; }

  Value expression() {
    switch (below(9)) {
      case 0: return e_.copy(operand(), width());
      case 1: return e_.highest_bit(variable() | 1);
      case 2: return e_.address_of(memory()) - e_.heap_base();
      case 3: return e_.load(static_cast<Width>(1U << below(4)), memory(), data_site);
      case 4: return (variable() & INT32_MAX) % static_cast<std::uint32_t>(1 + below(100'000));
      case 5: return floats_.empty() ? variable() : e_.bits_of(floats_[below(floats_.size())]);
      case 6: return e_.compute(arithmetic(), expression(), operand());
      default: return e_.compute(arithmetic(), variable(), operand());
    }
  }

  void compare_and_swap() {
    const Memory place = memory();
    const Value expected = below(2) == 0 ? variable() : e_.load(width(), place, data_site);
    const Value found = e_.compare_and_swap(place, expected, variable(), data_site);
    e_.assign(variable(), found);
  }

  void call() {
    const auto mix = [&calls = calls_](std::size_t, std::uint64_t a, std::uint64_t b) {
      calls.push_back({a, b});
      return a * 31 + b;
    };
    e_.call(mix, below(2) == 0 ? std::optional{variable()} : std::nullopt, variable(), operand());
  }

  void statements(const Emitter::Scope& scope, unsigned depth) {
    for (int i = 0; i < 3; ++i) {
      statement(depth + 1);
      if (below(4) == 0) e_.leave_if(scope, condition());
    }
  }

  void loop(unsigned depth) {
    const Value left = e_.copy(below(4));
    const auto again = e_.loop();
    e_.leave_if(again, left == 0);
    left -= 1;
    statements(again, depth);
  }

  void simple_statement() {
    const auto text = [](std::uint64_t culprit) { return std::to_string(culprit); };
    switch (below(12)) {
      case 0:
      case 1: return e_.store(static_cast<Width>(1U << below(4)), memory(), operand(), data_site);
      case 2: return compare_and_swap();
      case 3: return call();
      case 4: return e_.store_load_fence();
      case 5: return e_.trap_if((variable() & 0x3FF) == 0x155, variable(), text);
      case 6:
      case 7: return e_.update(arithmetic(), variable(), operand());
      case 9: return e_.prefetch(memory(), data_site);
      case 8:
        if (!floats_.empty()) e_.assign(floats_[below(floats_.size())], variable());
        return;
      default: return e_.assign(variable(), expression());
    }
  }

  void statement(unsigned depth) {
    switch (depth < 2 ? below(12) : 3) {
      case 0: return statements(e_.when(condition()), depth);
      case 1: return statements(e_.rarely(condition(), rare_path), depth);
      case 2: return loop(depth);
      default: return simple_statement();
    }
  }

  std::mt19937_64 random_;
  Calls& calls_;
  Emitter e_;
  std::vector<Value> variables_;
  std::vector<Float> floats_;
};

struct Outcome {
  std::vector<std::uint64_t> variables, floats, data;
  Calls calls;
  std::string fault;

  bool operator==(const Outcome&) const = default;
};

class KeptLog final : public AccessLog {
 public:
  // Nearly full, so that a short run overflows it at some access.
  explicit KeptLog(std::size_t room_left) {
    while (room().size() > room_left) record({});
  }

  std::vector<std::array<std::uint64_t, 2>> records;

 private:
  void consume(std::span<const Access> batch, Account /*account*/) override {
    for (const Access& access : batch)
      records.push_back(std::bit_cast<std::array<std::uint64_t, 2>>(access));
  }
};

TEST(RandomPrograms, DoTheSameInterpretedAndAsMachineCode) {
  if (!x86::runs_here) GTEST_SKIP() << "the native arm runs only on x86-64";
  constexpr Operations operations = 5;
  constexpr std::uint64_t programs = 3000;
  std::uint64_t faults = 0;
  std::set<Opcode> opcodes;
  for (std::uint64_t seed = 0; seed < programs; ++seed) {
    Words words{};
    Calls calls;
    Context start;
    start[Register::heap_base] = Address::of(words.data()).value();
    start[Register::thread] = Address::of(&words[data_words]).value();
    const Program program = Writer(seed, calls).write(start);
    for (const Instruction& instruction : program.instructions) opcodes.insert(instruction.opcode);

    const auto outcome_of = [&](const std::function<void(Context&)>& run) {
      std::ranges::generate(words, std::mt19937_64(seed));
      Context context = start;
      Outcome outcome;
      try {
        run(context);
      } catch (const Fault& fault) {
        outcome.fault = fault.what();
      }
      outcome.variables.assign(context.registers.data(), &context.registers[variable_count]);
      outcome.floats.assign(context.floats.data(), &context.floats.at(program.floats_in_use));
      outcome.data.assign(words.data(), &words[data_words]);
      outcome.calls = std::exchange(calls, {});
      return outcome;
    };
    const Address first = Address::of(words.data());
    const AddressRange memory{first, first + Bytes{sizeof words}};
    KeptLog interpreted_log(1 + seed % 16);
    sim::Interpreter interpreter(program, memory, interpreted_log);
    const Outcome interpreted =
        outcome_of([&](Context& context) { interpreter.run(0, context, operations); });

    KeptLog recorded_log(1 + seed % 16);
    sim::Interpreter::Counts counts;
    const Outcome recorded = outcome_of([&](Context& context) {
      sim::RecordingCode code(program, memory, recorded_log);
      code.run(0, context, operations);
      counts = code.take_counts();
    });
    ASSERT_TRUE(interpreted == recorded) << "seed " << seed;
    if (interpreted.fault.empty()) {
      interpreted_log.flush();
      recorded_log.flush();
      ASSERT_EQ(recorded_log.records, interpreted_log.records) << "seed " << seed;
      ASSERT_EQ(recorded_log.slow_paths(), interpreted_log.slow_paths()) << "seed " << seed;
      ASSERT_TRUE(counts == interpreter.counts()) << "seed " << seed;
    }
    const Outcome compiled = outcome_of(
        [&](Context& context) { x86::CompiledProgram(program).run(0, context, operations); });
    ASSERT_TRUE(interpreted == compiled) << "seed " << seed;
    const x86::CodeForm form{seed + 1, static_cast<unsigned>(seed % 4),
                             x86::shared_sites({&program})};
    const Outcome in_another_form = outcome_of([&](Context& context) {
      x86::CompiledProgram(program, {.form = form}).run(0, context, operations);
    });
    ASSERT_TRUE(interpreted == in_another_form) << "seed " << seed;
    faults += interpreted.fault.empty() ? 0 : 1;
  }
  EXPECT_GT(faults, 0);
  EXPECT_LT(faults, programs / 4);
  // All up to next_operation; those after it are for methods, which arms_test.cpp covers.
  EXPECT_EQ(opcodes.size(), static_cast<std::size_t>(Opcode::next_operation) + 1);
}

TEST(RecordingCode, StopsBeforeAnAccessThatStrays) {
  if (!x86::runs_here) GTEST_SKIP() << "machine code runs only on x86-64";
  Emitter e(0, Save::live);
  e.store(Width::w64, {e.heap_base()}, 1, Site{"wild"});
  const Program program = e.finish();
  KeptLog log(1024);
  Context context;
  std::uint64_t word = 0;
  context[Register::heap_base] = Address::of(&word).value();
  sim::RecordingCode code(program, {Address{8}, Address{16}}, log);
  EXPECT_THROW(code.run(0, context, 1), Fault);
  EXPECT_EQ(word, 0);
}

}  // namespace
}  // namespace heapline::ir
