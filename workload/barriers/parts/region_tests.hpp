#pragma once

#include "workload/barriers/heap_emitter.hpp"

namespace heapline {

// Registers only.
inline ir::Condition same_region(HeapEmitter& e, const Heap& heap, const Slot& slot,
                                 const Ref& value) {
  return (e.address_of(slot.memory) ^ value) >> heap.region_shift() == 0;
}

// One byte of the collection-set map. `object` is not null.
inline ir::Condition in_collection_set(HeapEmitter& e, const Runtime& runtime, const Ref& object) {
  return e.load(
             Width::w8,
             {(object >> runtime.heap.granule_shift()) + runtime.relocation.biased_granule_map()},
             site::collection_set) != 0;
}

}  // namespace heapline
