#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "native/counters/pcm_source.hpp"
#include "tests/native/counters/fixtures.hpp"
#include "tests/refusal.hpp"
#include "tests/scratch_folder.hpp"

namespace heapline::native {
namespace {

using ::testing::HasSubstr;
using testing::refusal;

constexpr std::uint64_t l1_miss = 0x08d1, l1_fill = 0x0151, load_walk = 0x0e08, store_walk = 0x0e49;
constexpr double stand_in_overhead = 500;

struct StandInRun {
  std::string cpus;
  std::filesystem::path report;
};

// See stand_in_pcm_core.py for what it counts.
class StandInPcm : public PinnedTest {
 protected:
  void TearDown() override {
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a child is left behind";
    for (const StandInRun& run : runs()) {
      EXPECT_FALSE(std::filesystem::exists(run.report.parent_path()));
    }
  }

  std::unique_ptr<RegionCounter> open() const {
    return open_pcm(cpu, pcm,
                    {.sums = {{Metric::page_walks,
                               {{"load_walk", 0, load_walk}, {"store_walk", 0, store_walk}}},
                              {Metric::l1d_load_misses, {{"l1_miss", 0, l1_miss}}},
                              {Metric::l1d_fills, {{"l1_fill", 0, l1_fill}}}},
                     .absent = {}});
  }

  // Ten operations, each a unit of work.
  Subject subject(std::vector<Worker> workers = {{gettid(), CpuNumber{0}}}) {
    const auto region = [this] {
      ++regions;
      std::ofstream(work, std::ios::app) << "0123456789";
    };
    return {.workers = std::move(workers), .run_region = region, .region_operations = 10};
  }

  [[nodiscard]] std::vector<StandInRun> runs() const {
    std::ifstream lines(folder.path() / "runs");
    std::vector<StandInRun> all;
    for (StandInRun run; lines >> run.cpus >> run.report;) all.push_back(run);
    return all;
  }

  [[nodiscard]] std::string refusal_on(const std::string& fault) const {
    const ScopedVariable chosen("STAND_IN_FAULT", fault);
    return refusal<Unavailable>([&] { open(); });
  }

  testing::ScratchFolder folder;
  std::filesystem::path work = folder.write("work", "");
  ScopedVariable folder_variable{"STAND_IN_FOLDER", folder.path()};
  PcmCore pcm{STAND_IN_PCM_CORE};
  int regions = 0;
};

TEST_F(StandInPcm, CountsTheRegionLessAnEmptyOne) {
  const Readings readings = open()->read(subject());
  EXPECT_EQ(regions, 2);
  EXPECT_DOUBLE_EQ(readings.metrics.at(Metric::l1d_load_misses).value, l1_miss);
  EXPECT_DOUBLE_EQ(readings.metrics.at(Metric::l1d_fills).value, l1_fill);
  EXPECT_DOUBLE_EQ(readings.metrics.at(Metric::page_walks).value, load_walk + store_walk);
  EXPECT_DOUBLE_EQ(readings.metrics.at(Metric::l1d_fills).doubt, stand_in_overhead / 10);
}

TEST_F(StandInPcm, SumsEachWorkersCpuOnce) {
  const Readings readings =
      open()->read(subject({{1, CpuNumber{2}}, {2, CpuNumber{11}}, {3, CpuNumber{2}}}));
  EXPECT_DOUBLE_EQ(readings.metrics.at(Metric::l1d_fills).value, (3 + 12) * l1_fill);
}

TEST_F(StandInPcm, FitsItsPassesToTheCounters) {
  const ScopedVariable counters("STAND_IN_COUNTERS", "1");
  const Readings readings = open()->read(subject());
  EXPECT_EQ(regions, 4);
  EXPECT_DOUBLE_EQ(readings.metrics.at(Metric::page_walks).value, load_walk + store_walk);
}

TEST_F(StandInPcm, TheUsersVariablesCantMakeItUnsafe) {
  const ScopedVariable msr("PCM_NO_MSR", "0");
  const ScopedVariable perf("PCM_NO_PERF", "1");
  const ScopedVariable locale("LC_ALL", "de_DE.UTF-8");
  EXPECT_EQ(refusal_on(""), "(not refused)");
}

TEST_F(StandInPcm, RunsOffTheMeasuredCpuAndLeavesTheCallerOnIt) {
  if (cpus.size() < 2) GTEST_SKIP() << "needs a second CPU";
  open();
  const std::string measured = std::to_string(static_cast<unsigned>(cpu));
  EXPECT_THAT("," + runs().at(0).cpus + ",", ::testing::Not(HasSubstr("," + measured + ",")));
  EXPECT_EQ(sched_getcpu(), static_cast<int>(cpu));
}

TEST_F(StandInPcm, AnUndercountedPassWidensTheDoubtToCoverTheTruth) {
  const auto source = open();
  const ScopedVariable fault("STAND_IN_FAULT", "multiplexed");
  const Reading fills = source->read(subject()).metrics.at(Metric::l1d_fills);
  EXPECT_LT(fills.value, l1_fill);
  EXPECT_GE(fills.value + fills.doubt, l1_fill);
}

TEST_F(StandInPcm, GivesTheTrueCauseOfARefusal) {
  EXPECT_THAT(refusal_on("no-vpmu"), HasSubstr("this virtual machine has no PMU"));
  EXPECT_THAT(refusal_on("new-cpu"), HasSubstr("does not know this Intel CPU"));
  EXPECT_THAT(refusal_on("hybrid"), HasSubstr("hybrid"));
  EXPECT_THAT(refusal_on("paranoid"), HasSubstr("perf_event_paranoid=-1"));
  EXPECT_THAT(refusal_on("bad-event"), HasSubstr("generic event #0, error: Invalid argument;"));
  EXPECT_THAT(refusal_on("busy"), HasSubstr("another program holds the PMU"));
}

TEST_F(StandInPcm, ExitStatusZeroIsNotTakenOnTrust) {
  EXPECT_THAT(refusal_on("dead"), HasSubstr("counted no instructions"));
  EXPECT_THAT(refusal_on("wrapped"), HasSubstr("wrapped counter"));
  EXPECT_THAT(refusal_on("gate-fails"), HasSubstr("without waiting for the measured code"));
}

TEST_F(StandInPcm, AHangIsEnded) {
  pcm.patience = std::chrono::milliseconds(500);
  EXPECT_THAT(refusal_on("hang-before"), HasSubstr("did not answer within 0.5 s"));
  EXPECT_THAT(refusal_on("hang-after"), HasSubstr("did not answer within 0.5 s"));
}

TEST_F(StandInPcm, ARegionThatThrowsLeavesNothingBehind) {
  Subject failing = subject();
  failing.run_region = [] { throw std::logic_error("the kernel failed"); };
  EXPECT_EQ(refusal<std::logic_error>([&] { open()->read(failing); }), "the kernel failed");
}

TEST_F(StandInPcm, IsFoundByItsVariableOrOnThePath) {
  std::filesystem::create_symlink(pcm.program, folder.path() / "pcm-core");
  const ScopedVariable path("PATH", "/nowhere:" + folder.path().string());
  const ScopedVariable unset("HEAPLINE_PCM_CORE", "");
  EXPECT_EQ(find_pcm_core().program, folder.path() / "pcm-core");
  const ScopedVariable named("HEAPLINE_PCM_CORE", pcm.program);
  EXPECT_EQ(find_pcm_core().program, pcm.program);
  const ScopedVariable misnamed("HEAPLINE_PCM_CORE", folder.path());
  EXPECT_THAT(refusal<Unavailable>([&] { open_pcm(machine_on(cpu)); }),
              HasSubstr("which is not a program"));
}

TEST_F(StandInPcm, AFileThatWontExecuteIsRefused) {
  pcm.program = folder.write("broken", "no program");
  std::filesystem::permissions(pcm.program, std::filesystem::perms::owner_all);
  EXPECT_THAT(refusal_on(""), HasSubstr("can't be started"));
}

TEST(PcmReport, ColumnsAreFoundByName) {
  const PcmCounts counts = parse_pcm_report(
      "Core,IPC,Instructions,Cycles,Event0\n1,0.50,40.00,80.00,7.00,\n", {CpuNumber{1}}, 1);
  EXPECT_EQ(counts.instructions, 40);
  EXPECT_EQ(counts.events, std::vector<double>{7});
}

TEST(PcmReport, ADamagedOneIsRefused) {
  const auto flaw = [](const std::string& rows) {
    const std::string report = "Core,IPC,Instructions,Cycles,RefCycles,Event0\n" + rows;
    return refusal<Unavailable>([&] { parse_pcm_report(report, {CpuNumber{1}}, 1); });
  };
  EXPECT_THAT(flaw("0,1.00,9.00,9.00,9.00,7.00,\n"), HasSubstr("has no row \"1\""));
  EXPECT_THAT(flaw("1,1.00,9.00,9.00,9.00,7"), HasSubstr("has no Event0"));
  EXPECT_THAT(flaw("1,1.00,9.00,9.00,9.00,7 K,\n"), HasSubstr("has \"7 K\" for Event0"));
  EXPECT_THAT(flaw("1,1.00,9.00,9.00,9.00,-1,\n"), HasSubstr("wrapped"));
}

class RealPcm : public PinnedTest {
 protected:
  void SetUp() override {
    try {
      find_pcm_core();
    } catch (const Unavailable& missing) {
      GTEST_SKIP() << missing.what();
    }
  }

  static bool cpuinfo_mentions(std::string_view word) {
    std::ifstream file("/proc/cpuinfo");
    return std::string(std::istreambuf_iterator<char>(file), {}).find(word) != std::string::npos;
  }
};

TEST_F(RealPcm, RefusesAnotherVendorsCpu) {
  if (!cpuinfo_mentions("AuthenticAMD")) GTEST_SKIP() << "needs an AMD CPU";
  EXPECT_THAT(refusal<Unavailable>([&] { open_pcm(machine_on(cpu)); }),
              HasSubstr("only on Intel CPUs"));
}

TEST_F(RealPcm, RefusesAnIntelVmWithoutAPmu) {
  if (!cpuinfo_mentions("GenuineIntel") || !cpuinfo_mentions(" hypervisor") ||
      cpuinfo_mentions(" arch_perfmon")) {
    GTEST_SKIP() << "needs an Intel VM without a PMU";
  }
  EXPECT_THAT(refusal<Unavailable>([&] { open_pcm(machine_on(cpu)); }), HasSubstr("has no PMU"));
}

TEST_F(RealPcm, CountsWhereItOpens) {
  std::unique_ptr<CounterSource> source;
  const std::string why_not = refusal<Unavailable>([&] { source = open_pcm(machine_on(cpu)); });
  if (!source) GTEST_SKIP() << why_not;
  expect_to_count_a_walk_over_pages(*source);
}

}  // namespace
}  // namespace heapline::native
