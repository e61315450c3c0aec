#include "workload/gc/sliding.hpp"

#include <bit>

namespace heapline {

SlidingCompactor::SlidingCompactor(Heap& heap)
    : heap_start_(heap.whole().start),
      live_(heap.arena(), {heap_start_, heap.eden().end}, 8_B, site::mark_bitmap),
      table_(heap.arena().carve(8_B * ((heap.eden().end - heap_start_) / live_.word_span()))) {}

Address SlidingCompactor::table_entry(Address block) const {
  return table_ +
         8_B * ((block - heap_start_).count() >> std::countr_zero(live_.word_span().count()));
}

void SlidingCompactor::mark(const Collection& collection) const {
  const Objects& objects = collection.heap.objects();
  Port& port = collection.port;
  std::vector<Object> unscanned;
  // Only a hint to the real CPU, whose misses would otherwise come one after another.
  const auto expect = [&](Address slot) {
    Port unseen;
    __builtin_prefetch(objects.load_reference(unseen, slot).as<void>());
  };
  const auto reach = [&](Address address) {
    if (!collection.condemns(address) || live_.test(port, objects.block_of(address))) return;
    unscanned.push_back(objects.inspect(port, address));
    live_.set_range(port, objects.block_of(address), unscanned.back().size);
    for (const Bytes offset : unscanned.back().type->reference_offsets) expect(address + offset);
  };
  const auto follow = [&](Address slot) { reach(objects.load_reference(port, slot)); };
  const auto drain = [&] {
    while (!unscanned.empty()) {
      const Object object = unscanned.back();
      unscanned.pop_back();
      objects.for_each_slot(object, follow);
    }
  };
  collection.threads.update_roots([&](Thread&, Address root) {
    reach(root);
    drain();
    return root;
  });
  const std::vector<Address>& slots = collection.remembered;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    constexpr std::size_t ahead = 8;
    if (i + ahead < slots.size()) expect(slots[i + ahead]);
    follow(slots[i]);
    drain();
  }
}

void SlidingCompactor::plan_addresses(const Collection& collection) const {
  Address next = collection.heap.old().end;
  for (const AddressRange& range : collection.from) {
    for (Address at = range.start; at < range.end; at += live_.word_span()) {
      const std::uint64_t word = live_.load_word(collection.port, at);
      if (word == 0) continue;
      collection.port.store(table_entry(at), next.value(), site::forwarding_table);
      next += 8_B * std::popcount(word);
    }
  }
}

Address SlidingCompactor::new_address(const Collection& collection, Address object) const {
  if (!collection.condemns(object)) return object;
  const Objects& objects = collection.heap.objects();
  const Address block = objects.block_of(object);
  const Address first{
      collection.port.load<std::uint64_t>(table_entry(block), site::forwarding_table)};
  const std::uint64_t below = (std::uint64_t{1} << live_.bit_of(block)) - 1;
  return objects.object_in(first +
                           8_B * std::popcount(live_.load_word(collection.port, block) & below));
}

void SlidingCompactor::collect(const Collection& collection) const {
  const Objects& objects = collection.heap.objects();
  Port& port = collection.port;
  mark(collection);
  plan_addresses(collection);

  const auto moved = [&](Address object) { return new_address(collection, object); };
  const auto adjust = [&](Address slot) { objects.update_reference(port, slot, moved); };
  collection.threads.update_roots([&](Thread&, Address root) { return moved(root); });
  for (const Address slot : collection.remembered) adjust(slot);
  for (const AddressRange& range : collection.from) {
    for (Address block = live_.next_set(port, range.start, range.end); block < range.end;) {
      const Object object = objects.inspect(port, objects.object_in(block));
      objects.for_each_slot(object, adjust);
      objects.move(port, object, collection.heap.allocate_old(port, object.size));
      block = live_.next_set(port, block + object.size, range.end);
    }
  }
  for (const AddressRange& range : collection.from) live_.clear(port, range);
}

}  // namespace heapline
