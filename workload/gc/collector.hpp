#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "workload/gc/sliding.hpp"
#include "workload/heap/tlabs.hpp"

namespace heapline {

struct CollectionCounts {
  std::uint64_t young = 0, full = 0;

  bool operator==(const CollectionCounts&) const = default;
};

// The stop-the-world collector. It is the same under every barrier, so that only the barrier
// differs. Whatever survives eden is promoted at once.
class Collector {
 public:
  Collector(Heap& heap, Threads& threads, Tlabs& tlabs);

  // A young collection, or a full one if the old space might not hold all of eden. `remembered`
  // has every old slot that points into eden, and may have others, and repeats.
  void collect(Port& port, std::vector<Address> remembered);
  void collect_fully(Port& port);

  [[nodiscard]] const CollectionCounts& counts() const { return counts_; }
  [[nodiscard]] std::uint64_t young_since_full() const { return young_since_full_; }

 private:
  void move_survivors(const Collection& collection);

  Heap& heap_;
  Threads& threads_;
  Tlabs& tlabs_;
  std::optional<SlidingCompactor> compactor_;  // only if it can be needed: its tables are large
  CollectionCounts counts_;
  std::uint64_t young_since_full_ = 0;
};

}  // namespace heapline
