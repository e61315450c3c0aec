#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "sim/page_map.hpp"
#include "support/large_vector.hpp"
#include "support/number_set.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// The last access to each line, in order. Under LRU that is all that decides what caches hold, and
// it is far quicker to keep than they are.
class RecentLines {
 public:
  // It keeps the newest `most` lines. `watched` is the memory that holds the heap's objects.
  RecentLines(const AddressSpace& space, Bytes line, std::uint64_t most, AddressRange watched);

  // Lines touched for the first time: all, and those that are watched.
  struct FirstTouches {
    std::uint64_t all = 0, watched = 0;
  };

  // Gives those of them that were not on a line touched just before, until the next call.
  std::span<const Access> add(std::span<const Access> accesses, Account account);

  [[nodiscard]] FirstTouches first_touches() const { return first_touches_; }
  [[nodiscard]] FirstTouches mutators_first_touches() const { return mutators_first_touches_; }
  [[nodiscard]] bool has_touched(Address address) const {
    return touched_.contains(line_of(address));
  }

  // Oldest first. One that is dirty, unless a cache has written it back, comes as a store.
  std::span<const Access> last_accesses();

 private:
  [[nodiscard]] std::uint64_t line_of(Address address) const {
    return space_.offset_in_memory(address).count() >> line_shift_;
  }

  AddressSpace space_;
  unsigned line_shift_;
  std::uint64_t most_, first_watched_, watched_;
  FirstTouches first_touches_, mutators_first_touches_;
  NumberSet touched_;
  // Lines touched just now, which need no further entry. Each is doubled, plus one after a store.
  std::array<std::uint64_t, 2048> just_touched_{};
  LargeVector<Access> log_;
  std::size_t logged_ = 0;
};

}  // namespace heapline::sim
