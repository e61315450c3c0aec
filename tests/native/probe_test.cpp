// No test here depends on a timing: the clock is a made-up one, or only samples are counted.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "native/calibration/loop_timing.hpp"
#include "native/probe/scale.hpp"
#include "native/probe/site_sampler.hpp"
#include "native/trial.hpp"
#include "tests/interpreted.hpp"
#include "tests/scenarios.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline::native {
namespace {

// A CPU whose levels take these ticks beyond an L1 hit, timed by a clock with a coarse step.
struct MadeUpCpu {
  double step;
  std::array<double, 4> latency{0, 8, 36, 350};
  std::mt19937_64 random{1};

  Latencies time(const std::array<double, 4>& shares, double overhead = 60) {
    std::discrete_distribution<std::size_t> level(shares.begin(), shares.end());
    std::uniform_real_distribution<double> unit;
    const auto ticks = [&](double duration) {
      const double jittered = overhead + duration * (0.9 + 0.2 * unit(random));
      return static_cast<std::uint32_t>(step * std::floor(jittered / step + unit(random)));
    };
    std::vector<TimedAccess> timings(200'000);
    for (TimedAccess& timing : timings)
      timing = {ticks(latency.at(level(random))) << TimedAccess::tick_bits | ticks(0)};
    LatenciesBySite sites;
    add_timings(timings, 1, sites);
    return sites.at(0);
  }

  // Other guests have pushed a tenth of the L3's standard out to memory.
  Scale scale() {
    return Scale({{time({1, 0, 0, 0}), {0, 0}},
                  {time({1, 5, 0, 0}), {5.0 / 6, 0}},
                  {time({0.02, 0.23, 0.65, 0.1}), {0.98, 0.75}},
                  {time({0, 0, 0, 1}), {1, 1}}});
  }
};

void expect_ratios(const std::vector<double>& read, const std::vector<double>& truth) {
  ASSERT_EQ(read.size(), truth.size());
  for (std::size_t level = 0; level < truth.size(); ++level)
    EXPECT_NEAR(read[level], truth[level], 0.025) << "level " << level;
}

TEST(Scale, ReadsOtherSharesThanItsStandardsWithAFineOrACoarseClock) {
  for (const double step : {1, 2, 24, 26}) {
    MadeUpCpu cpu{step};
    const Scale scale = cpu.scale();
    expect_ratios(scale.miss_ratios(cpu.time({1, 0, 0, 0})), {0, 0, 0});
    expect_ratios(scale.miss_ratios(cpu.time({0.5, 0.5, 0, 0})), {0.5, 0, 0});
    expect_ratios(scale.miss_ratios(cpu.time({0.4, 0.3, 0.2, 0.1})), {0.6, 0.3, 0.1});
  }
}

TEST(Scale, IsNotMisledByDriftInTheTimingsOwnCost) {
  MadeUpCpu cpu{26};
  expect_ratios(cpu.scale().miss_ratios(cpu.time({0.7, 0.3, 0, 0}, 64)), {0.3, 0, 0});
}

TEST(Scale, IsNotMisledByMemoryThatIsSlowerThanItsStandard) {
  MadeUpCpu cpu{26};
  const Scale scale = cpu.scale();
  cpu.latency[3] *= 2;
  expect_ratios(scale.miss_ratios(cpu.time({0.5, 0, 0, 0.5})), {0.5, 0.5, 0.5});
}

TEST(Scale, StopsAtALevelThatTakesNoLongerThanTheOneBefore) {
  EXPECT_EQ((MadeUpCpu{2, {0, 0, 36, 350}}.scale().levels()), 0);
  EXPECT_EQ((MadeUpCpu{2, {0, 8, 8, 350}}.scale().levels()), 1);
}

// Its standards were disturbed: the L2's reached into the L3, and the L3's into memory.
TEST(Scale, StopsAtALevelWhoseCutIsAsGoodAsTheOneBefore) {
  MadeUpCpu cpu{2};
  const Scale scale({{cpu.time({1, 0, 0, 0}), {0, 0}},
                     {cpu.time({1, 4, 1, 0}), {5.0 / 6, 0}},
                     {cpu.time({0.02, 0.23, 0.35, 0.4}), {0.98, 0.75}},
                     {cpu.time({0, 0, 0, 1}), {1, 1}}});
  EXPECT_EQ(scale.levels(), 2);
  for (const double ratio : scale.miss_ratios(cpu.time({1, 0, 0, 0}))) EXPECT_NEAR(ratio, 0, 0.025);
}

class OnThisCpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!x86::runs_here) GTEST_SKIP() << "the native arm runs only on x86-64";
  }

  // The accesses that the probe times in an operation, by site.
  std::map<std::string_view, double> sampled(const Scenario& scenario, Timed timed,
                                             Operations length) {
    Trial trial(scenario, team);
    const SiteSampler sampler(trial.workload().program(), 8);
    const Stopwatch stopwatch(timed);
    ListSpace lists;
    SiteSamples samples;
    std::uint64_t seed = 0;
    trial.run(length, [&](Thread& thread, Operations operations) {
      sampler.run({trial.code().entry(), stopwatch, lists, ++seed}, thread, operations, samples);
    });
    EXPECT_EQ(trial.checksum(), Trial(scenario, team).checksum()) << "the kernel's work changed";
    std::map<std::string_view, double> rates;
    for (const auto& [site, latencies] : samples.sites)
      rates[tag_name(site)] = latencies.samples() / samples.operations;
    return rates;
  }

  Topology topology = Topology::host();
  Team team{topology, {topology.cpus().front()}};
};

TEST_F(OnThisCpu, TheProbeTimesEveryAccessOfAnOperation) {
  const Scenario scenario =
      testing::scenario_of(read_cache_pressure_kernel, {{"size", 16U}, {"barrier", "brooks"}});
  for (const Timed timed : {Timed::load, Timed::flushed_load, Timed::translation}) {
    EXPECT_EQ(
        sampled(scenario, timed, 20'000),
        (std::map<std::string_view, double>{{"element", 3}, {"forwarding", 3}, {"length", 3}}));
  }
}

// The slow paths all come early in each period, so this also needs the samples spread evenly.
TEST_F(OnThisCpu, TheProbeTimesTheRuntimesAccessesAsOftenAsTheInterpreterMakesThem) {
  const Scenario scenario =
      testing::scenario_of(pointer_chase_kernel, {{"bytes", 64'000U},
                                                  {"barrier", "shenandoah-lrb"},
                                                  {"phase", "relocating"},
                                                  {"period", 4000U}});
  constexpr Operations length = 400'000;
  Workload workload(scenario);
  testing::Interpreted interpreted(workload);
  const auto copies = std::ranges::count(interpreted.run(length), site::copy, &Access::site);
  const double expected = static_cast<double>(copies) / length;
  ASSERT_GT(expected, 0.5);
  EXPECT_NEAR(sampled(scenario, Timed::load, length).at("copy"), expected, 0.1 * expected);
}

using CalibrationLoops = OnThisCpu;

TEST_F(CalibrationLoops, AreTimed) {
  EXPECT_GT(LoopTimer({CalibrationLoop::Pattern::multiplies}, team).time(1), 0);
}

}  // namespace
}  // namespace heapline::native
