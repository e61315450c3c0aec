#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/interval.hpp"
#include "support/units.hpp"

// What perf stat, PCM, JMH or Google Benchmark reported, under the file's own names.
namespace heapline::reports {

inline constexpr Bytes longest_report = 256_MiB;
inline constexpr Bytes longest_json_report = 64_MiB;
inline constexpr Bytes longest_report_line = 1_MiB;
inline constexpr std::size_t most_events_in_run = 1000;
inline constexpr std::size_t most_counts_in_report = 250'000;

struct EventCount {
  std::string name{};
  std::optional<double> value{};  // in whole units, and scaled up if it was multiplexed
  std::string missing{};          // why there is no value
  std::string unit{};
  double rounding = 0;              // how far the file's digits may be from the true value
  bool order_of_magnitude = false;  // the value is only the nearest power of ten
  std::optional<double> error{};    // half the width of its confidence interval
  std::optional<double> spread_percent{}, running_percent{};
  std::optional<std::uint64_t> raw_code{};  // where the name is one that the user made up
  std::optional<double> weight{};           // of a ratio, whose samples are averaged and not summed

  // Times `scale`. Needs a value.
  [[nodiscard]] Interval interval(double scale = 1) const;
};

// What is left of "cpu_core/L1-dcache-loads/u", "r08d1:u" or "L1D:REPLACEMENT" once the ways of
// perf, libpfm4 and PCM to spell it are taken off.
struct EventName {
  std::string pmu;                    // empty for the CPU's only one
  std::string name;                   // in lower case, with '_' for '-' and '.' for ':'
  std::optional<std::uint64_t> code;  // of a raw event: umask << 8 | event select
  bool kernel_only = false;

  [[nodiscard]] bool counts_instructions() const;
  [[nodiscard]] bool counts_progress() const;  // instructions or cycles
  [[nodiscard]] bool is_hardware() const;      // as far as its name tells
};

EventName parse_event_name(std::string_view spelling);

// Of a hexadecimal event-select register, without the bits that say in which modes to count.
std::optional<std::uint64_t> code_in_register(std::string_view digits);

using NamedValues = std::vector<std::pair<std::string, std::string>>;

struct CounterRun {
  std::string name{};       // the command or the benchmark
  std::string benchmark{};  // its name without parameters, if the figures are for one operation
  NamedValues params{};
  std::string statistic{};                 // of Google Benchmark's repetitions: "mean", "cv"
  bool summarised = false;                 // a repetition, whose mean is another run
  std::string time{};                      // of the interval, if they are kept apart
  std::size_t intervals = 0, repeats = 0;  // 0: the file doesn't say
  std::optional<Interval> ns{};
  std::string time_caveat{};  // why `ns` is not one thread's time for the work that was counted
  std::string gap{};          // what the sums lack
  std::vector<EventCount> events{};

  [[nodiscard]] bool per_operation() const { return !benchmark.empty(); }
  // False for a spread or an extreme.
  [[nodiscard]] bool is_estimate() const { return statistic.empty() || statistic == "mean"; }
};

struct CounterReport {
  std::string tool;
  std::vector<CounterRun> runs;
  std::vector<std::string> scopes;  // the CPUs, sockets or threads that it tells apart
  std::vector<std::string> notes;
};

// By default a run is the sum over its intervals and its CPUs.
struct Selection {
  bool each_interval = false;
  std::string scope{};
};

// Tells the format from the text. Throws InputError.
CounterReport read_counter_report(std::string text, const std::string& file,
                                  const Selection& selection);

}  // namespace heapline::reports
