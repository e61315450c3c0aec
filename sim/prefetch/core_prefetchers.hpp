#pragma once

#include "sim/prefetch/adjacent_line.hpp"
#include "sim/prefetch/next_line.hpp"
#include "sim/prefetch/region.hpp"
#include "sim/prefetch/stream.hpp"
#include "sim/prefetch/stride.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// The runtime's instructions are unknown, so its sites stand in for them.
inline std::uint8_t instruction_of(const Access& access) {
  if (access.instruction != Access::by_runtime) [[likely]]
    return static_cast<std::uint8_t>(access.instruction);
  return static_cast<std::uint8_t>(
      ~(2 * access.site.number() + (access.kind == AccessKind::load ? 1 : 0)));
}

// Those of a core's prefetchers that go by addresses alone, as far as the machine has them.
class AddressPrefetchers {
 public:
  explicit AddressPrefetchers(const Prefetchers& traits)
      : has_next_line_(traits.next_line),
        kinds_with_strides_(traits.stride == 0          ? 0
                            : traits.stride_sees_stores ? 2
                                                        : 1),
        stride_(traits) {}

  // Of a load or a store.
  void see(const Access& access, std::uint64_t offset, Wishes& wishes) {
    if (has_next_line_ && access.kind == AccessKind::load) next_line_.see_load(offset, wishes);
    if (static_cast<std::uint8_t>(access.kind) < kinds_with_strides_)
      stride_.see(instruction_of(access), offset, wishes);
  }

 private:
  bool has_next_line_;
  std::uint8_t kinds_with_strides_;  // none, loads, or stores too
  NextLinePrefetcher next_line_;
  StridePrefetcher stride_;
};

// And those that go by what hits and misses.
class MissPrefetchers {
 public:
  explicit MissPrefetchers(const Prefetchers& traits)
      : traits_(traits), adjacent_line_(traits), stream_(traits) {}

  void forget() { *this = MissPrefetchers(traits_); }

  template <class Rows>
  void see_l1_hit(std::uint64_t offset) {
    if (traits_.region) region_.note_use<Rows>(line_at(offset));
  }
  template <class Rows>
  void see_l1_miss(const Access& access, std::uint64_t offset, Wishes& wishes) {
    if (traits_.region) region_.see_miss<Rows>(instruction_of(access), offset, wishes);
  }

  // Of what the L1 asks for, its own prefetches included.
  void see_at_l2(LineNumber line, bool missed, Wishes& wishes) {
    if (traits_.adjacent_line != Adjacent::none) adjacent_line_.see(line, missed, wishes);
    if (traits_.stream == 0) return;
    const std::size_t before = wishes.size();
    stream_.see(line, wishes);
    // Intel's completes the pair of every line that enters the L2, the streamer's too.
    if (traits_.adjacent_line != Adjacent::pair) return;
    for (std::size_t i = before, end = wishes.size(); i < end; ++i) wishes.push_back(wishes[i] ^ 1);
  }

 private:
  Prefetchers traits_;
  RegionPrefetcher region_;
  AdjacentLinePrefetcher adjacent_line_;
  StreamPrefetcher stream_;
};

}  // namespace heapline::sim
