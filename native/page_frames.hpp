#pragma once

#include "workload/heap/arena.hpp"

namespace heapline::native {

// Moves all that the arena has reserved to other page frames, with the same contents. It has no
// code.
//
// Left to itself, Linux gives whatever its free lists hold: runs of neighbours, which spread evenly
// over a cache's sets and may share TLB entries, or frames from all over memory, which cost a guest
// TLB entries. Where it has huge pages to give, small pages get frames that are drawn at random
// from a few of those instead. Equal seeds give frames that fall in the same sets.
void change_frames(const Arena& arena, std::uint64_t seed);

}  // namespace heapline::native
