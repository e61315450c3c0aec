#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "workload/heap/arena.hpp"
#include "workload/heap/bitmap.hpp"
#include "workload/heap/heap_plan.hpp"
#include "workload/heap/objects.hpp"

namespace heapline {

inline constexpr unsigned card_shift = 9;
inline constexpr Bytes card_size{1U << card_shift};

// The spaces, in address order: old, its spare if collections copy, eden, and to-space. The old
// space has no gaps, so it can be walked object by object.
class Heap {
 public:
  // The objects of the old space that start in one granule.
  struct GranuleContents {
    Address first_block;
    Bytes bytes;
    std::uint32_t objects = 0;
    bool humongous = false;  // one is larger than half a region
  };

  Heap(const HeapPlan& plan, const Types& types);

  [[nodiscard]] const HeapPlan& plan() const { return plan_; }
  [[nodiscard]] Arena& arena() { return arena_; }
  [[nodiscard]] const Arena& arena() const { return arena_; }
  [[nodiscard]] Objects& objects() { return objects_; }
  [[nodiscard]] const Objects& objects() const { return objects_; }

  [[nodiscard]] AddressRange whole() const { return whole_; }
  [[nodiscard]] AddressRange old() const { return {old_start_, old_top_}; }  // the part in use
  [[nodiscard]] AddressRange eden() const { return eden_; }
  [[nodiscard]] AddressRange to_space() const { return {eden_.end, whole_.end}; }
  [[nodiscard]] Bytes old_room() const { return plan_.old - old().size(); }

  [[nodiscard]] unsigned region_shift() const { return std::countr_zero(plan_.region.count()); }
  [[nodiscard]] std::size_t region_of(Address address) const {
    return (address - whole_.start).count() >> region_shift();
  }
  [[nodiscard]] unsigned granule_shift() const { return std::countr_zero(plan_.granule.count()); }
  // Counted from the old space's start.
  [[nodiscard]] std::size_t granule_of(Address old_object) const {
    return (old_object - old_start_).count() >> granule_shift();
  }
  [[nodiscard]] const std::vector<GranuleContents>& granules() const { return granules_; }

  // Puts memory behind what the run will use, as seen from the view that starts here. Each view has
  // page tables of its own, whose faults only the native arm needs out of the way.
  void commit(Address view_start) const;

  // Gives the block.
  Address allocate_old(Port& port, Bytes size);
  // A zeroed object in the old space, for a kernel that builds its data.
  Address create(const Type& type, std::uint32_t length = 0);
  // The same for one that no operation reads or writes, though references may point to it.
  Address create_unreached(const Type& type, std::uint32_t length = 0);
  // What its header would say, if it is such an object and was left unwritten.
  [[nodiscard]] std::optional<Object> unwritten(Address object) const;
  void link(Address slot, Address object);

  // A full collection refills the old space from its start: in place, or in the spare.
  void restart_old();

  void for_each_object(Port& port, AddressRange blocks, const auto& visit) const {
    for (Address block = blocks.start; block < blocks.end;) {
      const Object object = objects_.inspect(port, objects_.object_in(block));
      visit(object);
      block += object.size;
    }
  }

  // Appends the slots in `range` of the old space that point into eden. All fields of an instance
  // that reaches into the range are examined, since a barrier may mark only the object's start.
  void find_young_references(Port& port, AddressRange range, std::vector<Address>& slots) const;
  // All of them. No count sees these accesses.
  [[nodiscard]] std::vector<Address> young_references() const;

 private:
  [[nodiscard]] Address block_offset_entry(Address card) const;

  HeapPlan plan_;
  Arena arena_;
  AddressRange whole_, eden_;
  Address old_start_, old_top_;
  Objects objects_;
  Address block_offsets_;  // for each card, how many words before it the block over it starts
  std::vector<GranuleContents> granules_;
  // Like objects that follow one another.
  struct Unwritten {
    Object first;
    Address end;
  };
  std::vector<Unwritten> unwritten_;
  Port builder_;
};

}  // namespace heapline
