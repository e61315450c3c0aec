#pragma once

#include "sim/prefetch/adjacent_line.hpp"
#include "sim/prefetch/next_line.hpp"
#include "sim/prefetch/region.hpp"
#include "sim/prefetch/stream.hpp"
#include "sim/prefetch/stride.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// Those of one core that the machine has.
class CorePrefetchers {
 public:
  explicit CorePrefetchers(const Prefetchers& traits)
      : traits_(traits), stride_(traits), adjacent_line_(traits), stream_(traits) {}

  // Those of the L1 that go by addresses alone.
  void see_address(const Access& access, std::uint64_t offset, Wishes& wishes) {
    const bool loads = access.kind == AccessKind::load;
    if (traits_.next_line && loads) next_line_.see_load(offset, wishes);
    if (traits_.stride > 0 && (traits_.stride_sees_stores || loads))
      stride_.see(instruction_of(access), offset, wishes);
  }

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
  // The runtime's instructions are unknown, so its sites stand in for them.
  static std::uint8_t instruction_of(const Access& access) {
    if (access.instruction != Access::by_runtime) [[likely]]
      return static_cast<std::uint8_t>(access.instruction);
    return static_cast<std::uint8_t>(
        ~(2 * access.site.number() + (access.kind == AccessKind::load ? 1 : 0)));
  }

  Prefetchers traits_;
  NextLinePrefetcher next_line_;
  StridePrefetcher stride_;
  RegionPrefetcher region_;
  AdjacentLinePrefetcher adjacent_line_;
  StreamPrefetcher stream_;
};

}  // namespace heapline::sim
