// How sides take turns. No test here depends on a timing: a source notes what it is given.
#include "native/comparison.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "native/page_frames.hpp"
#include "tests/graph_kernel.hpp"
#include "tests/interpreted.hpp"
#include "tests/scenarios.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline::native {
namespace {

using testing::scenario_of;

struct Turn {
  std::size_t sitting, side;
  Address heap;
  Operations operations;
};

// It reads each side's number as its L1 misses.
class Witness final : public RegionCounter {
 public:
  explicit Witness(std::vector<Turn>& turns) : turns_(turns) {}

  Readings read(const Subject& subject) override {
    Workload& workload = subject.trial->workload();
    const std::size_t side = workload.plan().settings.evacuated_percent - 1;
    turns_.push_back(
        {sample, side, workload.runtime().heap.whole().start, subject.region_operations});
    return {{{Metric::l1d_misses, {static_cast<double>(side)}}}, {}, {}};
  }

  std::size_t sample = 0;

 private:
  std::vector<Turn>& turns_;
};

class Comparisons : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!x86::runs_here) GTEST_SKIP() << "the native arm runs only on x86-64";
  }

  // Each side is set against the first. The budget is spent at once.
  static Comparison of(std::vector<Scenario> sides) {
    Comparison comparison{.sides = std::move(sides), .questions = {}, .budget = Seconds(1e-6)};
    for (std::size_t side = 0; side < comparison.sides.size(); ++side) {
      comparison.sides[side].parameters.set("evacuated_percent", side + 1);
      comparison.questions.push_back({{side, 0}, [](const auto&) { return false; }});
    }
    return comparison;
  }

  std::vector<Measurement> measured(Comparison comparison) {
    Bench bench(std::nullopt);
    auto witness = std::make_unique<Witness>(turns);
    comparison.starting = [seen = witness.get()](std::size_t sample) { seen->sample = sample; };
    bench.sources().push_back({"witness", std::move(witness)});
    return measure(comparison, bench);
  }

  [[nodiscard]] std::vector<std::size_t> sides_in(std::size_t sample) const {
    std::vector<std::size_t> sides;
    for (const Turn& turn : turns) {
      if (turn.sitting == sample) sides.push_back(turn.side);
    }
    return sides;
  }

  const Scenario small = scenario_of(pointer_chase_kernel, {{"bytes", 4096U}});
  const Scenario large =
      scenario_of(pointer_chase_kernel, {{"bytes", 400'000U}, {"barrier", "brooks"}});
  std::vector<Turn> turns;
};

TEST_F(Comparisons, GiveEachSideATurnOfTheSameLengthInEachRound) {
  const std::vector<Measurement> all = measured(of({small, large, small}));
  for (std::size_t side = 0; side < all.size(); ++side) {
    ASSERT_EQ(all[side].samples.size(), 3);
    for (const Sample& sample : all[side].samples) {
      EXPECT_EQ(sample.counted.at(0).metrics.at(Metric::l1d_misses).value, side);
      EXPECT_EQ(sample.timing.ns_by_form.size(), forms_on_a_heap);
    }
  }
  ASSERT_EQ(turns.size() % 3, 0);
  for (std::size_t i = 0; i < turns.size(); i += 3) {
    EXPECT_EQ((std::set{turns[i].side, turns[i + 1].side, turns[i + 2].side}.size()), 3);
    for (std::size_t j = i; j < i + 3; ++j) EXPECT_EQ(turns[j].operations, turns[0].operations);
  }
}

TEST_F(Comparisons, AlternateHeapsThatDoNotFitTogether) {
  Comparison comparison = of({small, small});
  comparison.memory = Blueprint(small).plan.memory();
  const std::vector<Measurement> all = measured(comparison);
  for (std::size_t sample = 1; sample <= 3; ++sample) {
    std::vector<std::size_t> sides = sides_in(sample);
    sides.erase(std::unique(sides.begin(), sides.end()), sides.end());
    EXPECT_THAT(sides, ::testing::UnorderedElementsAre(0, 1));
  }
  EXPECT_EQ(all[1].samples.size(), 3);
}

TEST_F(Comparisons, StopSamplingASideOnceItsQuestionIsSettled) {
  // The first two questions close at the sixteenth sample, and the last two later.
  Comparison comparison = of({small, small, small});
  comparison.budget = Seconds(1e9);
  comparison.longest_sample = Seconds(1e-6);
  for (std::size_t side = 0; side < 3; ++side) {
    comparison.questions[side].is_settled = [side](const std::vector<Measurement>& so_far) {
      return side < 2 || so_far[2].samples.size() == 18;
    };
  }
  const std::vector<Measurement> all = measured(comparison);
  EXPECT_EQ(std::tuple(all[0].samples.size(), all[1].samples.size(), all[2].samples.size()),
            std::tuple(18, 16, 18));
  std::set<Address> heaps;
  for (const Turn& turn : turns) {
    if (turn.side == 0) heaps.insert(turn.heap);
  }
  EXPECT_GT(heaps.size(), 3) << "each sample has a heap at another address";
}

TEST_F(Comparisons, GoOnWithoutASideThatFails) {
  const Scenario faulty = scenario_of(
      cross_region_stores_kernel, {{"heap_mb", 40U}, {"barrier", "g1"}, {"save", "integer-only"}});
  const std::vector<Measurement> all = measured(of({small, faulty, small}));
  ASSERT_TRUE(all[1].failure);
  EXPECT_THROW(std::rethrow_exception(all[1].failure), ir::Fault);
  EXPECT_EQ(all[2].samples.size(), 3);
}

TEST_F(Comparisons, KeepAHeapWholeOnOtherFramesAndThroughSlices) {
  const Bench bench(std::nullopt);
  Team team(bench.topology(), bench.cpus_for(1));
  for (const Scenario& scenario : testing::under_every_barrier(testing::graph_scenario(3, true))) {
    Trial trial(scenario, team);
    trial.run(1000);
    change_frames(trial.workload().runtime().heap.arena(), 1);
    trial.run_slice(1000, [&](Thread& thread, Operations operations) {
      trial.code().run(thread.number, thread.context, operations);
    });
    trial.finish_cycle();
    EXPECT_TRUE(testing::graph_in_heap(trial.workload()) ==
                testing::expected_graph(3, trial.effort().operations))
        << testing::describe(scenario);
  }
}

TEST_F(Comparisons, FollowTheLinesThatTheInterpreterTouches) {
  const Scenario scenario =
      scenario_of(read_cache_pressure_kernel, {{"size", 32U}, {"index_bits", "high"}});
  Workload native(scenario), simulated(scenario);
  Trail trail(native.program(), native.runtime().heap.arena());
  testing::Interpreted interpreted(simulated);
  std::set<std::uint64_t> lines;
  for (const Operations operations : {1, 100, 300}) {
    const std::vector<Access>& accesses = interpreted.run(operations);
    for (const Access& access : accesses) lines.insert(access.address.value() / 64);
    EXPECT_EQ(trail.follow(native.runtime().threads[0], operations), accesses.size());
    EXPECT_EQ(trail.lines(), lines.size());
  }
}

TEST(CodeForms, AddTheSameNoOpsWithABarrierAsWithout) {
  const Workload none(scenario_of(read_cache_pressure_kernel, {{"size", 4U}}));
  const Workload brooks(
      scenario_of(read_cache_pressure_kernel, {{"size", 4U}, {"barrier", "brooks"}}));
  const auto instructions = [](const Workload& workload, const x86::CodeForm& form) {
    const auto counts = x86::encode(workload.program(), {.form = form}).instruction_counts;
    return std::accumulate(counts.begin(), counts.end(), 0);
  };
  const x86::SiteSet shared = x86::shared_sites({&none.program(), &brooks.program()});
  std::set<std::vector<std::uint8_t>> unpadded_codes;
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    const x86::CodeForm form{seed, 2, shared};
    const int added = instructions(none, form) - instructions(none, {});
    EXPECT_GE(added, 6);
    EXPECT_EQ(instructions(brooks, form) - instructions(brooks, {}), added);
    unpadded_codes.insert(x86::encode(none.program(), {.form = {seed}}).code);
  }
  EXPECT_GT(unpadded_codes.size(), 20) << "more than alignment alone would give";
}

}  // namespace
}  // namespace heapline::native
