#include "native/counters/perf_source.hpp"

#include <fmt/core.h>
#include <perfmon/perf_event.h>
#include <unistd.h>

#include <cstddef>
#include <system_error>
#include <utility>
#include <vector>

#include "native/counters/event_source.hpp"
#include "native/counters/perf_group.hpp"
#include "native/counters/perf_host.hpp"
#include "support/errors.hpp"

namespace heapline::native {
namespace {

// Intel's cache and TLB events fit only the first four counters.
constexpr std::size_t events_per_group = 4;

using GroupTotals = std::variant<std::vector<Total>, NotCounted>;

GroupTotals count_as_group(const Events& events, const Subject& subject) {
  std::vector<PerfGroup> groups;
  try {
    for (const Worker& worker : subject.workers) groups.emplace_back(events, worker);
  } catch (const std::system_error& error) {
    return NotCounted{fmt::format("can't be opened ({})", error.code().message())};
  }

  subject.prepare_region();
  for (const PerfGroup& group : groups) group.start();
  subject.run_region();
  for (const PerfGroup& group : groups) group.stop();

  std::vector<Total> totals(events.size());
  for (const PerfGroup& group : groups) {
    const auto counts = group.counts();
    if (!counts) {
      return NotCounted{
          "was not counted the whole time: another program holds the counters, or a thread left "
          "its CPU"};
    }
    for (std::size_t i = 0; i < totals.size(); ++i) {
      totals[i].count += static_cast<double>((*counts)[i]);
    }
  }
  return totals;
}

class PerfCounter final : public EventCounter {
 public:
  EventCounts count(const Events& events, const Subject& subject) override {
    EventCounts counts;
    std::vector<Events> passes = split_into_passes(events, events_per_group);
    while (!passes.empty()) {
      const Events pass = std::move(passes.back());
      passes.pop_back();
      const GroupTotals outcome = count_as_group(pass, subject);
      if (const auto* totals = std::get_if<std::vector<Total>>(&outcome)) {
        for (std::size_t i = 0; i < pass.size(); ++i) counts[pass[i].name] = (*totals)[i];
      } else if (pass.size() == 1) {
        counts[pass.front().name] = std::get<NotCounted>(outcome);
      } else {
        // One bad event, or one counter too few, must not cost the whole group.
        for (Events& half : split_into_passes(pass, (pass.size() + 1) / 2)) {
          passes.push_back(std::move(half));
        }
      }
    }
    return counts;
  }
};

CorePmu usable_core_pmu(CpuNumber cpu) {
  const PerfHost host = inspect_perf_host(cpu);
  if (!host.pmu) throw perf_refusal(host, std::make_error_code(std::errc::no_such_device));
  if (host.pmu->name == "cpu_atom" || host.pmu->name == "cpu_lowpower") {
    throw Unavailable(fmt::format("CPU {} is an efficiency core, for which there is no event table",
                                  static_cast<unsigned>(cpu)),
                      "use --counters probe");
  }
  try {
    const Event instructions{"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS};
    const PerfGroup permitted({instructions}, {gettid(), cpu});
  } catch (const std::system_error& error) {
    throw perf_refusal(host, error.code());
  }
  return *host.pmu;
}

}  // namespace

std::unique_ptr<CounterSource> open_perf(const Machine& host) {
  const CpuNumber cpu = host.cpu.value();
  const CorePmu pmu = usable_core_pmu(cpu);
  EventTable table = host_event_table();
  for (auto& [metric, events] : table.sums) {
    for (Event& event : events) event.type = pmu.type;
  }
  return open_perf(cpu, std::move(table));
}

std::unique_ptr<RegionCounter> open_perf(CpuNumber cpu, EventTable table) {
  return open_event_source(std::move(table), std::make_unique<PerfCounter>(), cpu);
}

}  // namespace heapline::native
