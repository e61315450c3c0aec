#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/outcome.hpp"
#include "sim/prefetch/wishes.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// A moment in a batch: twice an access's number before that access, and one more after it.
using Turn = std::size_t;
constexpr Turn turn_before(std::size_t access) { return 2 * access; }
constexpr Turn turn_after(std::size_t access) { return 2 * access + 1; }
constexpr std::size_t accesses_before(Turn turn) { return turn - turn / 2; }

// A read of the caches beside the accesses' own: of a page table, or a line for the L1.
struct Errand {
  static constexpr LineNumber reads_table = ~LineNumber{0};

  Turn turn;
  std::uint64_t physical;
  LineNumber prefetched = reads_table;
};

// Accesses on their way through the engine's two passes.
struct Batch {
  std::span<const Access> accesses;
  std::vector<std::uint64_t> physical{};
  std::vector<Outcome> outcomes{};
  std::vector<Errand> errands{};  // in order; the last is never due

  // Visits each run of one thread's accesses, with its first and its end.
  void for_each_run(std::size_t cores, const auto& visit) const {
    for (std::size_t first = 0, end = 0; first < accesses.size(); first = end) {
      const std::uint8_t thread = accesses[first].thread;
      end = cores == 1 ? accesses.size() : first + 1;
      while (end < accesses.size() && accesses[end].thread == thread) ++end;
      visit(thread, first, end);
    }
  }
};

}  // namespace heapline::sim
