#include "analysis/benchmark_checks.hpp"

#include <gmock/gmock.h>

#include <random>

#include "sim/period_finder.hpp"
#include "tests/scenarios.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using testing::plain_machine;
using testing::scenario_of;

std::vector<std::string> checks_failed_by(Scenario scenario,
                                          const Machine& machine = plain_machine()) {
  scenario.operations = scenario.operations.value_or(50'000);
  std::vector<std::string> names;
  for (const BenchmarkCheck& check :
       benchmark_checks(scenario, sim::predict(scenario, machine), machine))
    names.push_back(check.name);
  return names;
}

Scenario cube(std::uint64_t size, const char* index_bits) {
  return scenario_of(read_cache_pressure_kernel, {{"size", size}, {"index_bits", index_bits}});
}

std::optional<Operations> period_of_stream(Operations operations, const auto& next_address) {
  sim::PeriodFinder finder;
  finder.begin_window();
  for (Operations i = 0; i < operations; ++i) {
    const Access hot{Address{8}, {}, AccessKind::load, 8, 0};
    const Access own{Address{next_address(i)}, {}, AccessKind::load, 8, 0};
    finder.add(std::array{hot, own, hot});
  }
  finder.end_window(operations);
  return finder.period();
}

TEST(PeriodFinder, GivesThePeriodInOperations) {
  for (const Operations period : {1, 2, 7, 1024, 20'000}) {
    EXPECT_EQ(period_of_stream(100'000, [&](Operations i) { return i % period; }), period);
  }
}

TEST(PeriodFinder, OverlooksARestlessStart) {
  EXPECT_EQ(period_of_stream(10'000, [](Operations i) { return i < 3000 ? i : i % 5; }), 5);
}

TEST(PeriodFinder, FindsNoneInRandomOrTooFewAddresses) {
  std::mt19937_64 random(1);
  EXPECT_EQ(period_of_stream(100'000, [&](Operations) { return random() % 2; }), std::nullopt);
  EXPECT_EQ(period_of_stream(4, [](Operations) { return 0U; }), std::nullopt);
}

TEST(BenchmarkChecks, CatchTheLowBitsOfTheGenerator) {
  EXPECT_THAT(checks_failed_by(cube(256, "low")), ElementsAre("sliver", "short-period"));
}

TEST(BenchmarkChecks, StayQuietWithItsHighBits) {
  for (const std::uint64_t size : {1, 2, 16, 64, 128}) {
    EXPECT_THAT(checks_failed_by(cube(size, "high")), IsEmpty()) << size;
  }
}

TEST(BenchmarkChecks, StayQuietOnARingThroughEveryObject) {
  const Scenario ring = scenario_of(pointer_chase_kernel, {{"bytes", 65536U}, {"alignment", 256U}});
  EXPECT_THAT(checks_failed_by(ring), IsEmpty());
}

TEST(BenchmarkChecks, CatchDataThatFitsTheCacheButNotTheTlb) {
  Machine machine = plain_machine();
  machine.dtlb = testing::tlb_of(8, 4);
  machine.stlb = testing::tlb_of(16, 4);
  const Scenario scenario = scenario_of(random_read_kernel, {{"bytes", (256_KiB).count()}});
  EXPECT_THAT(checks_failed_by(scenario, machine), ElementsAre("tlb-bound"));
  EXPECT_THAT(checks_failed_by(scenario), IsEmpty());
}

TEST(BenchmarkChecks, CallAShortColdRunUnsteadyAndNotASliver) {
  Scenario scenario = scenario_of(random_read_kernel, {{"bytes", (16_MiB).count()}});
  scenario.warmup = 0;
  scenario.operations = 1000;
  EXPECT_THAT(checks_failed_by(scenario), ElementsAre("unsteady"));
}

TEST(BenchmarkChecks, GoByTheLinesThatAWarmUpReallyLeftCold) {
  Scenario reads = scenario_of(random_read_kernel, {{"bytes", (1_MiB).count()}});
  reads.warmup = 17'000;
  reads.operations = 5000;
  EXPECT_THAT(checks_failed_by(reads), ElementsAre("unsteady"));
  Scenario cycles = scenario_of(nmethod_patching_kernel, {{"methods", 200U}, {"barrier", "g1"}});
  cycles.warmup = cycles.operations = 4;
  EXPECT_THAT(checks_failed_by(cycles), ::testing::Not(::testing::Contains("unsteady")));
}

}  // namespace
}  // namespace heapline
