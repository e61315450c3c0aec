#pragma once

#include <memory>

#include "native/counter_source.hpp"
#include "native/counters/event_table.hpp"
#include "native/counters/pcm_core.hpp"

namespace heapline::native {

// Counts the workers' whole CPUs, user and kernel mode, with Intel PCM. Call it on a thread pinned
// to the host's CPU. Throws Unavailable unless a trial there counts misses; so does a later read
// that fails.
std::unique_ptr<CounterSource> open_pcm(const Machine& host);

// The same with a program and raw Intel events of the caller's choice.
std::unique_ptr<RegionCounter> open_pcm(CpuNumber cpu, PcmCore pcm, EventTable table);

}  // namespace heapline::native
