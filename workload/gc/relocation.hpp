#pragma once

#include <vector>

#include "workload/heap/threads.hpp"

namespace heapline {

// The mutator's share of concurrent relocation: the copies that its barriers make. How a copy is
// published is the barrier's business. The collector's own threads are not modelled.
class Relocation {
 public:
  struct Copy {
    Address from, to;
  };

  Relocation(Heap& heap, std::size_t threads);

  // Picks the granules to evacuate, for the heap as it now is.
  void choose_collection_set();
  // A byte for each granule, not zero for those being evacuated, at this address plus
  // (object >> granule shift).
  [[nodiscard]] Address biased_granule_map() const;
  // Their numbers, in order.
  [[nodiscard]] const std::vector<std::size_t>& collection_set() const { return chosen_; }
  bool in_collection_set(Port& port, Address object) const;

  // Copies the object to the thread's to-space and calls `publish` with the copy. That installs it
  // by CAS and gives the copy that won, which this gives too.
  Address evacuate(Thread& thread, const Object& object, const auto& publish) {
    const Address copy = heap_.objects().move(thread.port, object, block_for_copy(thread, object));
    const Address winner = publish(copy);
    if (winner == copy) keep(thread, object, copy);
    return winner;
  }

  // The original of a copy; any other object itself. Only from copy_back() on.
  [[nodiscard]] Address origin_of(Address object) const;
  [[nodiscard]] std::vector<Copy> copies() const;
  // Writes each copy over its original, and calls `restored` with that.
  void copy_back(Port& port, const std::function<void(const Object&)>& restored);
  void empty_to_space();

 private:
  struct Copier {
    Address start, top;
    std::vector<Copy> copies;
  };

  [[nodiscard]] Address entry_of(Address address) const;
  [[nodiscard]] Address block_for_copy(const Thread& thread, const Object& object) const;
  void keep(Thread& thread, const Object& object, Address copy);

  Heap& heap_;
  Address map_;
  Address old_entries_;  // those in it of the old space, when the set was chosen
  std::vector<std::size_t> chosen_;
  std::vector<Address> image_starts_;  // by granule: the address that to-space's start stands for
  ByThread<Copier> copiers_;
};

}  // namespace heapline
