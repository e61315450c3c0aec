#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <perfmon/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <barrier>
#include <cstddef>
#include <memory>
#include <system_error>
#include <thread>

#include "native/counters/perf_group.hpp"
#include "native/counters/perf_host.hpp"
#include "native/counters/perf_source.hpp"
#include "tests/native/counters/fixtures.hpp"
#include "tests/refusal.hpp"
#include "tests/scratch_folder.hpp"

namespace heapline::native {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using testing::refusal;

Event page_faults(const std::string& name) {
  return {name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS};
}

Event unknown_to_the_kernel() { return {"nonsense", PERF_TYPE_SOFTWARE, 0xffff}; }

constexpr std::size_t faults_per_region = 1000;

// ASan's check of a write would fault in its shadow memory too, as would its wrapper of getrandom.
[[gnu::no_sanitize_address]] void write_to(char* page) { *static_cast<volatile char*>(page) = 1; }
[[gnu::no_sanitize_address]] void have_kernel_write_to(char* page) {
  EXPECT_EQ(syscall(SYS_getrandom, page, 1, 0), 1);
}

// Faults once in each page, in user mode if `touch` writes to it.
void fault_in_pages(const std::function<void(char*)>& touch = write_to) {
  const std::size_t page = getpagesize();
  const std::size_t size = faults_per_region * page;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, size, MADV_NOHUGEPAGE);
  for (std::size_t offset = 0; offset < size; offset += page) {
    touch(static_cast<char*>(memory) + offset);
  }
  munmap(memory, size);
}

// The kernel's software events take the path of hardware events, and need no PMU.
class SoftwareEvents : public PinnedTest {
 protected:
  void SetUp() override {
    try {
      const PerfGroup permitted({page_faults("faults")}, {gettid(), cpu});
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::invalid_argument) throw;
      GTEST_SKIP() << error.what();
    }
  }

  Readings read(std::map<Metric, Events> sums, std::function<void()> region) {
    return open_perf(cpu, {.sums = std::move(sums), .absent = {{Metric::fences, "no event"}}})
        ->read({.workers = {{gettid(), cpu}},
                .run_region = std::move(region),
                .region_operations = faults_per_region});
  }

  // Code and stack fault in too.
  static constexpr double stray_faults = 0.02;
};

TEST_F(SoftwareEvents, SumsEventsOverSeveralPassesPerOperation) {
  int regions = 0;
  const Readings readings =
      read({{Metric::l1d_misses, {page_faults("a")}},
            {Metric::dtlb_misses, {page_faults("b"), page_faults("c"), page_faults("d")}},
            {Metric::page_walks, {page_faults("d"), page_faults("e")}}},
           [&] {
             ++regions;
             fault_in_pages();
           });
  EXPECT_EQ(regions, 2);
  EXPECT_NEAR(readings.metrics.at(Metric::l1d_misses).value, 1, stray_faults);
  EXPECT_NEAR(readings.metrics.at(Metric::page_walks).value, 2, 2 * stray_faults);
  EXPECT_NEAR(readings.metrics.at(Metric::dtlb_misses).value, 3, 3 * stray_faults);
  EXPECT_EQ(readings.absent, (Absences{{Metric::fences, "no event"}}));
}

TEST_F(SoftwareEvents, LeavesOutKernelMode) {
  const Readings readings = read({{Metric::l1d_misses, {page_faults("a")}}},
                                 [] { fault_in_pages(have_kernel_write_to); });
  EXPECT_NEAR(readings.metrics.at(Metric::l1d_misses).value, 0, stray_faults);
}

TEST_F(SoftwareEvents, SumsOverWorkers) {
  const auto source =
      open_perf(cpu, {.sums = {{Metric::l1d_misses, {page_faults("a")}}}, .absent = {}});
  std::barrier meet(2);
  Worker second{0, cpus.back()};
  const std::jthread thread([&] {
    pin_thread_to(second.cpu);
    second.thread = gettid();
    meet.arrive_and_wait();
    meet.arrive_and_wait();
    fault_in_pages();
    fault_in_pages();
    meet.arrive_and_wait();
  });
  meet.arrive_and_wait();
  const auto region = [&] {
    meet.arrive_and_wait();
    fault_in_pages();
    meet.arrive_and_wait();
  };
  const Readings readings = source->read({.workers = {{gettid(), cpu}, second},
                                          .run_region = region,
                                          .region_operations = faults_per_region});
  EXPECT_NEAR(readings.metrics.at(Metric::l1d_misses).value, 3, 3 * stray_faults);
}

TEST_F(SoftwareEvents, AnEventThatWontOpenCostsOnlyItsOwnMetrics) {
  const Readings readings =
      read({{Metric::l1d_misses, {page_faults("a")}},
            {Metric::dtlb_misses, {page_faults("b"), unknown_to_the_kernel()}},
            {Metric::page_walks, {page_faults("b")}}},
           [] { fault_in_pages(); });
  EXPECT_NEAR(readings.metrics.at(Metric::l1d_misses).value, 1, stray_faults);
  EXPECT_NEAR(readings.metrics.at(Metric::page_walks).value, 1, stray_faults);
  EXPECT_FALSE(readings.metrics.contains(Metric::dtlb_misses));
  EXPECT_THAT(readings.absent.at(Metric::dtlb_misses), HasSubstr("nonsense can't be opened"));
}

TEST_F(SoftwareEvents, AnEventThatNeverCountsIsAbsentNotZero) {
  const Event silent{"silent", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY};
  const Readings readings =
      read({{Metric::l1d_misses, {page_faults("a")}}, {Metric::l2_misses, {silent}}},
           [] { fault_in_pages(); });
  EXPECT_FALSE(readings.metrics.contains(Metric::l2_misses));
  EXPECT_THAT(readings.absent.at(Metric::l2_misses), HasSubstr("stayed at zero"));
}

TEST_F(SoftwareEvents, CodeMissesNeedNotShowInTheTrial) {
  const Event silent{"silent", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY};
  const Readings readings = read({{Metric::l1d_misses, {page_faults("a")}},
                                  {Metric::l1i_misses, {silent}},
                                  {Metric::itlb_misses, {silent}}},
                                 [] { fault_in_pages(); });
  EXPECT_EQ(readings.metrics.at(Metric::l1i_misses).value, 0);
  EXPECT_EQ(readings.metrics.at(Metric::itlb_misses).value, 0);
}

TEST_F(SoftwareEvents, AGroupThatRanPartOfTheTimeIsNoCount) {
  if (cpus.size() < 2) GTEST_SKIP() << "needs a second CPU to stray to";
  const Readings readings = read({{Metric::l1d_misses, {page_faults("a")}}}, [&] {
    fault_in_pages();
    pin_thread_to(cpus.back());
    fault_in_pages();
    pin_thread_to(cpu);
  });
  EXPECT_THAT(readings.metrics, ::testing::IsEmpty());
  EXPECT_THAT(readings.absent.at(Metric::l1d_misses), HasSubstr("not counted the whole time"));
}

TEST_F(SoftwareEvents, ASourceWithoutAMissMetricDoesNotOpen) {
  const EventTable table{.sums = {{Metric::instructions, {page_faults("a")}},
                                  {Metric::l1d_misses, {unknown_to_the_kernel()}}},
                         .absent = {}};
  EXPECT_THAT(refusal<Unavailable>([&] { open_perf(cpu, table); }),
              HasSubstr("no misses can be counted: nonsense can't be opened"));
}

TEST_F(SoftwareEvents, ASourceWithOnlyCodeMissesDoesNotOpen) {
  const EventTable table{.sums = {{Metric::l1d_misses, {unknown_to_the_kernel()}},
                                  {Metric::l1i_misses, {page_faults("a")}},
                                  {Metric::itlb_misses, {page_faults("b")}}},
                         .absent = {}};
  EXPECT_THAT(refusal<Unavailable>([&] { open_perf(cpu, table); }),
              HasSubstr("no misses can be counted: nonsense can't be opened"));
}

using RealPerf = PinnedTest;

TEST_F(RealPerf, RefusesWithoutAPmu) {
  const PerfHost host = inspect_perf_host(cpu);
  if (host.pmu || !host.paranoid) GTEST_SKIP() << "needs a kernel with perf events and no PMU";
  EXPECT_THROW(
      PerfGroup({{"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}}, {gettid(), cpu}),
      std::system_error);
  EXPECT_THAT(refusal<Unavailable>([&] { open_perf(machine_on(cpu)); }),
              AllOf(HasSubstr("has no PMU"), HasSubstr("--counters probe")));
}

TEST_F(RealPerf, CountsWhereItOpens) {
  std::unique_ptr<CounterSource> source;
  const std::string why_not = refusal<Unavailable>([&] { source = open_perf(machine_on(cpu)); });
  if (!source) GTEST_SKIP() << why_not;
  expect_to_count_a_walk_over_pages(*source);
}

TEST(PerfHost, FindsThePmuOfTheCpuOnAHybrid) {
  const testing::ScratchFolder root;
  root.write("sys/bus/event_source/devices/software/type", "1\n");
  root.write("sys/bus/event_source/devices/cpu_core/type", "4\n");
  root.write("sys/bus/event_source/devices/cpu_core/cpus", "0-7,16\n");
  root.write("sys/bus/event_source/devices/cpu_atom/type", "10\n");
  root.write("sys/bus/event_source/devices/cpu_atom/cpus", "8-15\n");
  EXPECT_EQ(inspect_perf_host(CpuNumber{16}, root.path()).pmu.value().name, "cpu_core");
  EXPECT_EQ(inspect_perf_host(CpuNumber{8}, root.path()).pmu.value().type, 10U);
  EXPECT_FALSE(inspect_perf_host(CpuNumber{17}, root.path()).pmu);
}

TEST(PerfHost, NamesTheObstacleThatIsReallyInTheWay) {
  const testing::ScratchFolder root;
  const auto cause = [&](std::errc error) {
    const PerfHost host = inspect_perf_host(CpuNumber{0}, root.path());
    return perf_refusal(host, std::make_error_code(error)).cause();
  };
  EXPECT_THAT(cause(std::errc::function_not_supported), HasSubstr("kernel has no perf events"));
  root.write("proc/sys/kernel/perf_event_paranoid", "3\n");
  EXPECT_THAT(cause(std::errc::permission_denied), HasSubstr("no PMU driver"));
  root.write("proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu hypervisor avx2\n");
  EXPECT_EQ(cause(std::errc::permission_denied), "this virtual machine has no PMU");
  root.write("sys/bus/event_source/devices/cpu/type", "4\n");
  root.write("proc/self/status", "Seccomp:\t2\nSeccomp_filters:\t1\n");
  EXPECT_THAT(cause(std::errc::permission_denied), HasSubstr("perf_event_paranoid is 3"));
  EXPECT_THAT(cause(std::errc::operation_not_permitted), HasSubstr("seccomp"));
  EXPECT_THAT(cause(std::errc::too_many_files_open), HasSubstr("Too many open files"));
}

}  // namespace
}  // namespace heapline::native
