#include "sim/caches/recency_lists.hpp"

#include <algorithm>
#include <bit>

namespace heapline::sim {

RecencyLists::RecencyLists(std::uint32_t sets, std::uint32_t ways)
    : entries_(std::size_t{sets} * ways),
      // A small table is kept very sparse: walking a chain is a mispredicted branch.
      buckets_(std::max<std::size_t>(2048, std::bit_ceil(2 * entries_.size()))),
      bucket_shift_(static_cast<std::uint16_t>(32 - std::countr_zero(buckets_.size()))) {
  for (std::size_t first = 0; first < entries_.size(); first += ways) {
    newest_.push_back(&entries_[first]);
    for (std::size_t way = 0; way < ways; ++way) {
      entries_[first + way].older = &entries_[first + (way + 1) % ways];
      entries_[first + way].newer = &entries_[first + (way + ways - 1) % ways];
    }
  }
}

// The entry becomes the newest, and the ring turns one step to make it the oldest.
RowTag RecencyLists::remove(std::uint32_t set, std::uint32_t key) {
  if (find(key) == nullptr) return 0;
  touch(set, key, 0);
  return replace(*std::exchange(newest_[set], newest_[set]->older), 0, 0);
}

}  // namespace heapline::sim
