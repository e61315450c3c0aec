#pragma once

#include <cstdint>
#include <vector>

#include "workload/gc/runtime.hpp"

namespace heapline {

// ZGC's forwarding, kept beside the heap: for each granule being evacuated, a table with linear
// probing and at least twice as many entries as the granule has objects.
class ForwardingTables {
 public:
  explicit ForwardingTables(Runtime& runtime);

  // Where the object is now. Copies it first if it is to be evacuated and no thread has yet.
  Address relocate(Thread& thread, Address object);

  // In the relocating phase: empties the tables, sizes them for the heap as it now is, and
  // relocates the roots.
  void begin_period();

 private:
  struct Table {
    Address entries;
    std::uint64_t mask = 0;
  };

  Runtime& runtime_;
  Address pool_;
  std::vector<Table> tables_;            // by granule
  ByThread<std::vector<Address>> used_;  // entries, by the thread that filled them
};

}  // namespace heapline
