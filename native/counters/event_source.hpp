#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "native/counter_source.hpp"
#include "native/counters/event_table.hpp"

// What perf and PCM share: the step from counts of events to metrics.
namespace heapline::native {

struct Total {
  double count = 0;  // in one region, over all workers
  double doubt = 0;
};
struct NotCounted {
  std::string reason;
};
using EventCounts = std::map<std::string, std::variant<Total, NotCounted>>;  // by event name

class EventCounter {
 public:
  virtual ~EventCounter() = default;

  // Runs the region once for each pass that it needs, and answers for every event.
  virtual EventCounts count(const Events& events, const Subject& subject) = 0;
  [[nodiscard]] virtual std::chrono::nanoseconds shortest_region() const { return {}; }
};

std::vector<Events> split_into_passes(const Events& events, std::size_t events_per_pass);

// Tries `counter` on the calling thread, which is pinned to `cpu`, with a region that must miss.
// A metric that the region must raise and that stays at zero is absent from then on. Throws
// Unavailable if no data misses were counted.
std::unique_ptr<RegionCounter> open_event_source(EventTable table,
                                                 std::unique_ptr<EventCounter> counter,
                                                 CpuNumber cpu);

}  // namespace heapline::native
