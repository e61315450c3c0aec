#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/cache_pass.hpp"

namespace heapline::sim {

// Of its caches' and TLBs' tables.
Bytes memory_of_engine(const Machine& machine, std::size_t cores);

// Throws Unavailable if its tables would not fit, or its tags can't reach the end of the physical
// addresses. Gives that end.
Bytes require_room_for_engine(const Machine& machine, const AddressSpace& space, std::size_t cores);

// A machine's caches, TLBs and prefetchers, cold at first. Thread n runs on core n.
// With a code heap there is one core, and also an L1I and an iTLB. Code shares the L2 and L3 with
// data, and a store takes its line out of the L1I.
class Engine {
 public:
  Engine(const Machine& machine, const AddressSpace& space, std::size_t cores, std::uint64_t seed,
         VectorPath path = fastest_vector_path());

  // Appends the lines that prefetchers brought in to `prefetches`, unless that is null.
  void replay(std::span<const Access> accesses, Tally& tally,
              std::vector<Prefetch>* prefetches = nullptr);
  // The time from one access to the next, which only matters to a cache with a lifetime.
  void set_pace(Nanoseconds pace) { second_.caches().set_pace(pace); }
  [[nodiscard]] Nanoseconds now() { return second_.caches().now(); }
  // Of the accesses last replayed.
  [[nodiscard]] std::span<const Outcome> outcomes() const { return batch_.outcomes; }

  // A replay is these two in turn. They share nothing, so two threads may run them at once.
  AddressPass& first_pass() { return first_; }
  CachePass& second_pass() { return second_; }

 private:
  CachePass second_;
  alignas(128) AddressPass first_;
  Batch batch_;
};

}  // namespace heapline::sim
