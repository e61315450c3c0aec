#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "native/counter_source.hpp"

namespace heapline::native {

inline void pin_thread_to(CpuNumber cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(static_cast<unsigned>(cpu), &only);
  ASSERT_EQ(sched_setaffinity(0, sizeof only, &only), 0);
}

inline Machine machine_on(CpuNumber cpu) {
  Machine machine;
  machine.cpu = cpu;
  return machine;
}

// Runs a test pinned to the first CPU it may use, as the harness would.
class PinnedTest : public ::testing::Test {
 protected:
  PinnedTest() {
    sched_getaffinity(0, sizeof allowed_, &allowed_);
    for (unsigned number = 0; number < CPU_SETSIZE; ++number) {
      if (CPU_ISSET(number, &allowed_)) cpus.push_back(CpuNumber{number});
    }
    cpu = cpus.front();
    pin_thread_to(cpu);
  }
  ~PinnedTest() override { sched_setaffinity(0, sizeof allowed_, &allowed_); }

  // For a source that has opened on real hardware.
  void expect_to_count_a_walk_over_pages(CounterSource& source) const {
    constexpr std::uint64_t lines = 1 << 20;
    constexpr std::uint64_t words_per_line = 8;
    std::vector<std::uint64_t> memory(lines * words_per_line, 1);
    const volatile std::uint64_t* words = memory.data();
    const auto walk = [&] {
      for (std::uint64_t i = 0; i < lines; ++i) {
        static_cast<void>(words[i * (i + 1) / 2 % lines * words_per_line]);
      }
    };
    source.take_slice(
        0, {.workers = {{gettid(), cpu}}, .run_region = walk, .region_operations = lines});
    const Readings readings = source.take_readings().at(0);
    const Metric misses = readings.metrics.contains(Metric::l1d_misses) ? Metric::l1d_misses
                                                                        : Metric::l1d_load_misses;
    EXPECT_NEAR(readings.metrics.at(misses).value, 1, 0.5);
    EXPECT_GT(readings.metrics.at(Metric::instructions).value, 1);
  }

  std::vector<CpuNumber> cpus;
  CpuNumber cpu{};

 private:
  cpu_set_t allowed_{};
};

// Sets an environment variable for as long as the object lasts.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::string& value) : name_(std::move(name)) {
    if (const char* before = std::getenv(name_.c_str())) before_ = before;
    setenv(name_.c_str(), value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() {
    if (before_) {
      setenv(name_.c_str(), before_->c_str(), 1);
    } else {
      unsetenv(name_.c_str());
    }
  }

 private:
  std::string name_;
  std::optional<std::string> before_;
};

}  // namespace heapline::native
