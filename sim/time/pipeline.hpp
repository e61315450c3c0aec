#pragma once

#include "hwmodel/machine.hpp"
#include "hwmodel/metric.hpp"
#include "sim/time/timeline.hpp"

// The time model: an instruction starts when its operands are ready and the window has room, and
// misses overlap as far as the fill buffers, the walkers and the memory let them.
namespace heapline::sim {

// For each operation. The machine must give every speed.
Nanoseconds time_of(const Timeline& timeline, const Machine& machine);

// The time by the end of each stretch, in all.
std::vector<Nanoseconds> times_by_stretch(const Timeline& timeline, const Machine& machine);

// `ns` and its parts: the time if every access hit and fences were free, and what the caches, then
// the TLBs, then the fences add to that.
MetricValues time_and_its_parts(const Timeline& timeline, const Machine& machine);

}  // namespace heapline::sim
