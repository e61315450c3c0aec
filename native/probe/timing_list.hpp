#pragma once

#include <algorithm>
#include <utility>

#include "native/probe/latencies.hpp"
#include "workload/heap/arena.hpp"

namespace heapline::native {

// What a stopwatch writes to. Histograms would take a share of the L1 being measured.
struct alignas(4096) TimingList {
  // Up to about this many, it takes only one of the TLB's entries.
  static constexpr std::size_t usual_count = 896;
  // Only one operation of millions of accesses has more. The last ones then stand for all.
  static constexpr std::size_t capacity = 1U << 22;

  std::uint64_t count;
  std::array<TimedAccess, capacity> timings;

  [[nodiscard]] std::span<const TimedAccess> kept() const {
    return std::span(timings).first(std::min<std::size_t>(count, capacity));
  }
  void add_to(LatenciesBySite& sites) const {
    if (count > 0)
      add_timings(kept(), static_cast<double>(count) / static_cast<double>(kept().size()), sites);
  }
};

// Room for one list, at any of many pages.
class ListSpace {
 public:
  ListSpace() { Arena::commit(memory_.start(), page * (places + 1)); }

  // It replaces the last one.
  TimingList& empty_list(std::uint64_t seed) {
    TimingList& list = *(memory_.start() + page * (seed % places)).as<TimingList>();
    list.count = 0;
    return list;
  }

 private:
  static constexpr std::size_t places = 256;
  static constexpr Bytes page{alignof(TimingList)};

  Arena memory_{{Bytes{sizeof(TimingList)} + page * places, 0_B}};
};

}  // namespace heapline::native
