#include <cmath>

#include "analysis/run_comparison.hpp"
#include "importers/imported_run.hpp"
#include "report/outputs.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace heapline::reports {
namespace {

void require_sound(const Interval& interval) {
  testing::require(std::isfinite(interval.low) && std::isfinite(interval.high),
                   "figures are finite");
  testing::require(interval.low <= interval.value && interval.value <= interval.high,
                   "a value lies in its interval");
}

void check_report(std::string_view text, CpuFamily family) {
  const CounterReport report =
      read_counter_report(std::string(text), "report", {.each_interval = text.size() % 2 == 0});
  for (const CounterRun& run : report.runs) {
    for (const EventCount& count : run.events) {
      testing::require(count.value.has_value() == count.missing.empty(),
                       "a count has a value or a reason");
      if (count.value) require_sound(count.interval());
    }
    for (const auto& [metric, sum] : metrics_of(run, family).values) {
      require_sound(sum);
      testing::require(sum.value >= 0, "no metric is negative");
    }
  }
}

}  // namespace
}  // namespace heapline::reports

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace heapline;
  try {
    const std::string text(testing::as_text(bytes, size));
    const auto family = static_cast<reports::CpuFamily>(size % 6);
    const Side side{"file", assess(reports::run_in_text(text, "file", {family, 1000}))};
    results_text(side.assessment, {.details = true, .sites = true});
    compare_runs(side, side, {});
    reports::check_report(text, family);
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
