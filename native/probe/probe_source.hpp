#pragma once

#include <memory>

#include "native/counter_source.hpp"
#include "support/interval.hpp"

namespace heapline::native {

// Measures misses from how long single accesses take, with no PMU and no privilege. The calling
// thread is pinned to the CPU that `host` describes. docs/counters.md gives the method.
std::unique_ptr<CounterSource> open_probe(const Machine& host);

// What the probe reads, in about a second, for reads of which half miss.
struct ProbeCheck {
  std::map<Metric, Interval> where_half_miss;
  Absences absent;
};
ProbeCheck check_probe(const Machine& host);

}  // namespace heapline::native
