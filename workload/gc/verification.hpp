#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/large_vector.hpp"
#include "workload/gc/runtime.hpp"

// Holds a barrier's records against a full scan of the old space. No count sees these accesses. A
// finding names the slot of the first reference that the barrier lost.
namespace heapline {

// What a barrier must hand to the marker when a slot changes.
enum class MarkingRule : std::uint8_t {
  snapshot,   // the object that the slot held
  insertion,  // the object that it now holds, on storing it or already on loading it
  inferred,   // snapshot; or insertion, for a barrier that is seen to mark other objects
  none,       // nothing: it only stands in for a barrier
};

// A slot that points into eden and is not among the `remembered`.
std::optional<std::string> find_unremembered(const Heap& heap, std::vector<Address> remembered);

// The old space and the roots at the start of a marking period.
class MarkingSnapshot {
 public:
  explicit MarkingSnapshot(Runtime& runtime);

  // At the period's end, once the barrier has emptied its buffers.
  [[nodiscard]] std::optional<std::string> find_unmarked(MarkingRule rule) const;

 private:
  void for_each_change(const auto& visit) const;

  Runtime& runtime_;
  AddressRange old_;
  LargeVector<std::uint8_t> bytes_;
  std::vector<Address> roots_;  // sorted
};

}  // namespace heapline
