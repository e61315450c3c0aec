#include <gtest/gtest.h>

#include <random>

#include "hwmodel/load_machine.hpp"
#include "sim/explain/explanation.hpp"
#include "sim/prediction.hpp"
#include "sim/recent_lines.hpp"
#include "support/worker.hpp"
#include "tests/scenarios.hpp"
#include "tests/sim/replay.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline::sim {
namespace {

using testing::scenario_of;

// With an L3 of 2 MiB or so, an exact run soon fills it.
Machine with_small_l3(const char* profile) {
  Machine machine = load_machine(profile);
  machine.l3->size.value = machine.l3->line.value * machine.l3->ways.value * 2048;
  machine.l3->slices = 1;
  return machine;
}

void expect_as_a_long_run(Scenario scenario, const Machine& machine) {
  const Prediction automatic = predict(scenario, machine);
  EXPECT_EQ(automatic.steady, true);
  scenario.warmup = std::max<Operations>(400'000, automatic.warmup + automatic.operations);
  scenario.operations = automatic.round > 1 ? automatic.operations : 300'000;
  const MetricValues exact = predict(scenario, machine).mutator.metrics;
  for (const Metric metric : {Metric::l1d_misses, Metric::l2_misses, Metric::l3_misses,
                              Metric::dtlb_misses, Metric::page_walks}) {
    EXPECT_NEAR(automatic.mutator.metrics.at(metric), exact.at(metric),
                precision_for(exact.at(metric)))
        << name_of(metric) << " of " << scenario.kernel->name << " on " << machine.name;
  }
}

TEST(AutomaticRun, AgreesWithALongExactOneBelowNearAndPastTheL3sSize) {
  for (const Bytes size : {1536_KiB, 2560_KiB, 8_MiB}) {
    expect_as_a_long_run(scenario_of(random_read_kernel, {{"bytes", size.count()}}),
                         with_small_l3("zen3"));
  }
}

// What such a cache keeps of a ring does not follow from the order of last touches.
TEST(AutomaticRun, LetsAnotherPolicyThanLruSettle) {
  Machine machine = with_small_l3("haswell");
  machine.l3->policy = {Policy::Kind::random};
  expect_as_a_long_run(scenario_of(pointer_chase_kernel, {{"bytes", (3_MiB).count()}}), machine);
}

TEST(AutomaticRun, AgesAHeapAndCountsAWholeRoundOfCollections) {
  const Scenario scenario = scenario_of(tree_fragger_kernel, {{"live_mb", 1U}});
  expect_as_a_long_run(scenario, testing::plain_machine());
  EXPECT_EQ(predict(scenario, testing::plain_machine()).collections.full, 1);
}

// Every core's L2 holds all of it in the end, though each line has only one last toucher.
TEST(AutomaticRun, FillsTheCachesOfEveryCore) {
  const Prediction prediction =
      predict(scenario_of(random_read_kernel, {{"bytes", (128_KiB).count()}, {"threads", 64U}}),
              testing::plain_machine());
  EXPECT_EQ(prediction.mutator.metrics.at(Metric::l2_misses), 0);
}

// Filling the caches would teach the region prefetcher a habit that no real run has, or loses.
TEST(AutomaticRun, StartsItsPrefetchersUntrained) {
  Scenario scenario = scenario_of(nmethod_patching_kernel, {{"barrier", "zgc-generational"},
                                                            {"cycle", "young"},
                                                            {"fields", 4U},
                                                            {"layout", "wide-refs"}});
  const Machine machine = load_machine("zen3");
  const double automatic = predict(scenario, machine).mutator.metrics.at(Metric::l1d_misses);
  scenario.warmup = scenario.operations = 2;
  const double exact = predict(scenario, machine).mutator.metrics.at(Metric::l1d_misses);
  EXPECT_NEAR(automatic, exact, precision_for(exact));
}

// A predictor that has not seen the cycle before misses every call.
TEST(LongOperations, AreTimedWithATrainedPredictor) {
  Scenario scenario = scenario_of(nmethod_patching_kernel, {{"methods", 2000U}, {"fields", 0U}});
  const auto mispredicts = [&] {
    return predict(scenario, load_machine("zen3"))
        .first_calls.value()
        .metrics.at(Metric::mispredicts);
  };
  EXPECT_LT(mispredicts(), 2000 / 2);
  scenario.warmup = scenario.operations = 1;
  EXPECT_GE(mispredicts(), 2000);
}

TEST(LongOperations, HaveTheirTimeSplitAsAnExactRunDoes) {
  Scenario scenario =
      scenario_of(tree_fragger_kernel, {{"live_mb", 4U}, {"payload", (256_KiB).count()}});
  const MetricValues automatic = predict(scenario, load_machine("zen3")).mutator.metrics;
  scenario.warmup = scenario.operations = 300;
  const MetricValues exact = predict(scenario, load_machine("zen3")).mutator.metrics;
  for (const Metric metric : time_metrics)
    EXPECT_NEAR(automatic.at(metric), exact.at(metric), 0.01 * exact.at(Metric::ns))
        << name_of(metric);
}

TEST(AutomaticRun, IsShortWhereEachOperationIsLong) {
  const Prediction prediction =
      predict(scenario_of(tree_fragger_kernel, {{"live_mb", 4U}, {"payload", (256_KiB).count()}}),
              testing::plain_machine());
  EXPECT_LT(prediction.warmup + prediction.operations, 1000);
  EXPECT_NEAR(prediction.mutator.metrics.at(Metric::l1d_misses), 4096, 20);
}

// Half of these loads miss the L1, so the true figure is known.
TEST(AutomaticRun, HasSwingsThatCoverTheTrueFigureAboutNineteenTimesInTwenty) {
  Scenario scenario = scenario_of(random_read_kernel, {{"bytes", (64_KiB).count()}});
  int covered = 0;
  double reaches = 0;
  for (scenario.seed = 1; scenario.seed <= 60; ++scenario.seed) {
    const Prediction prediction = predict(scenario, testing::plain_machine());
    const double reach = reach_of(prediction.swings.at(Metric::l1d_misses));
    covered += std::abs(prediction.mutator.metrics.at(Metric::l1d_misses) - 0.5) <= reach ? 1 : 0;
    reaches += reach;
  }
  EXPECT_GE(covered, 52);
  // Of 65,536 coins, by Student's t for eight swings.
  EXPECT_NEAR(reaches / 60, 2.3 * 0.5 / 256, 0.001);
}

TEST(SecondThread, ChangesNoPredictionOrExplanation) {
  Scenario scenario = scenario_of(tree_fragger_kernel, {{"live_mb", 1U}, {"threads", 2U}});
  scenario.warmup = scenario.operations = 3000;
  const auto figures = [&](bool has_spare_cpu) {
    worker::has_spare_cpu = has_spare_cpu;
    Workload workload(scenario);
    const Machine machine = load_machine("zen3");
    const Prediction prediction = predict(scenario, machine);
    return std::tuple(prediction.mutator.metrics, prediction.mutator.sites,
                      explain(workload, scenario, machine).second.mutator);
  };
  const auto relayed = figures(true);
  EXPECT_TRUE(relayed == figures(false));
}

TEST(RecentLines, AreTheNewestInTheOrderOfTheirLastTouch) {
  constexpr std::uint32_t lines = 6000, ways = 5000;
  std::mt19937_64 random(1);
  RecentLines recent(testing::whole_space, 64_B, ways, {});
  std::vector<std::size_t> last_touch(lines);
  for (std::size_t step = 1; step <= 400'000; ++step) {
    // All meet in one place of its filter, which would otherwise hide repeats.
    const std::uint64_t line = random() % lines;
    const std::array access{testing::access_at(line * 64 * 2048)};
    recent.add(access, Account::mutator);
    last_touch[line] = step;
  }
  std::vector<std::size_t> found;
  for (const Access& access : recent.last_accesses())
    found.push_back(last_touch[(access.address - testing::origin).count() / 64 / 2048]);
  std::ranges::sort(last_touch);
  EXPECT_EQ(found, std::vector(last_touch.end() - ways, last_touch.end()));
}

TEST(SparseHeap, GivesWhatAWrittenOneDoesInAFractionOfTheMemory) {
  for (const char* barrier : {"none", "brooks"}) {
    Scenario scenario =
        scenario_of(read_cache_pressure_kernel, {{"size", 256U}, {"barrier", barrier}});
    scenario.warmup = scenario.operations = 1000;
    Workload written(scenario), sparse(scenario, Backing::for_model);
    EXPECT_LT(sparse.plan().memory() * 4, written.plan().memory());
    const Prediction expected = predict(written, scenario, testing::plain_machine());
    const Prediction found = predict(sparse, scenario, testing::plain_machine());
    EXPECT_EQ(found.checksum, expected.checksum);
    EXPECT_EQ(found.mutator.sites, expected.mutator.sites);
  }
}

}  // namespace
}  // namespace heapline::sim
