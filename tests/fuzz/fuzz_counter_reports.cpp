#include <cmath>

#include "importers/side_by_side.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace heapline::reports {
namespace {

void require_sound(const Interval& interval) {
  testing::require(std::isfinite(interval.low) && std::isfinite(interval.high),
                   "figures are finite");
  testing::require(interval.low <= interval.value && interval.value <= interval.high,
                   "a value lies in its interval");
}

Side checked_side(std::string_view text) {
  if (is_stored_run(text)) return side_of_stored_run(text, "run");
  const CounterReport report =
      read_counter_report(std::string(text), "report", {.each_interval = text.size() % 2 == 0});
  const auto family = static_cast<CpuFamily>(text.size() % 6);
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
  return side_of_report(report, "report", family, 1000);
}

}  // namespace
}  // namespace heapline::reports

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace heapline;
  try {
    const reports::Side side = reports::checked_side(testing::as_text(bytes, size));
    reports::set_side_by_side(side, side, {});
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
