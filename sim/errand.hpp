#pragma once

#include <cstdint>

#include "sim/prefetch/wishes.hpp"

namespace heapline::sim {

// A moment in a batch: twice an access's number before that access, and one more after it.
using Turn = std::size_t;
constexpr Turn turn_before(std::size_t access) { return 2 * access; }
constexpr Turn turn_after(std::size_t access) { return 2 * access + 1; }

// A read of the caches beside the accesses' own: of a page table, or a line for the L1.
struct Errand {
  static constexpr LineNumber reads_table = ~LineNumber{0};

  Turn turn;
  std::uint64_t physical;
  LineNumber prefetched = reads_table;
};

}  // namespace heapline::sim
