#pragma once

#include <memory>

#include "native/counter_source.hpp"
#include "native/counters/event_table.hpp"

namespace heapline::native {

// Counts the workers' threads in user mode with perf_event_open. Call it on a thread pinned to
// the host's CPU. Throws Unavailable unless a trial there counts misses.
std::unique_ptr<CounterSource> open_perf(const Machine& host);

// The same with events of the caller's choice.
std::unique_ptr<RegionCounter> open_perf(CpuNumber cpu, EventTable table);

}  // namespace heapline::native
