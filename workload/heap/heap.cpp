#include "workload/heap/heap.hpp"

#include <algorithm>

namespace heapline {
namespace {

const Site block_offset_site{"block-offset"};

ReferenceFormat plain_format(const Layout& layout, Address heap_start) {
  if (!layout.kind.compressed_references) return {};
  // Below the heap, so that no object compresses to null.
  return {.base = heap_start - 8_B, .scale_shift = 3};
}

}  // namespace

Heap::Heap(const HeapPlan& plan, const Types& types)
    : plan_(plan),
      arena_(plan.arena()),
      whole_{arena_.reserve(plan.span()), arena_.start() + plan.span()},
      eden_{whole_.start + plan.old + plan.spare, whole_.start + plan.old + plan.spare + plan.eden},
      old_start_(whole_.start),
      old_top_(whole_.start),
      objects_(types, plain_format(types.layout(), whole_.start)),
      block_offsets_(arena_.reserve(4_B * ((plan.old + plan.spare) / card_size))) {
  commit(whole_.start);
}

void Heap::commit(Address view_start) const {
  const bool is_modelled_view =
      plan_.settings.backing == Backing::for_model && view_start != whole_.start;
  if (plan_.is_sparse() || is_modelled_view) return;
  Arena::commit(view_start, plan_.allocates() ? eden_.end - whole_.start : plan_.needs.initial);
  if (plan_.copies()) Arena::commit(view_start + plan_.old, plan_.needs.initial);
}

Address Heap::block_offset_entry(Address card) const {
  return block_offsets_ + 4_B * ((card - whole_.start) / card_size);
}

Address Heap::allocate_old(Port& port, Bytes size) {
  if (size > old_room()) throw Unavailable("the live objects outgrew the heap", "raise heap_mb");
  const Address block = old_top_;
  old_top_ += size;
  for (Address card = whole_.start + align_up_to_power_of_two(block - whole_.start, card_size);
       card < old_top_; card += card_size) {
    port.store(block_offset_entry(card), static_cast<std::uint32_t>((card - block) / 8_B),
               block_offset_site);
  }
  const std::size_t granule = granule_of(objects_.object_in(block));
  if (granule >= granules_.size()) granules_.resize(granule + 1);
  GranuleContents& contents = granules_[granule];
  if (contents.objects++ == 0) contents.first_block = block;
  contents.bytes += size;
  contents.humongous = contents.humongous || size > plan_.region / 2;
  return block;
}

Address Heap::create(const Type& type, std::uint32_t length) {
  const Address block = allocate_old(builder_, objects_.types().size_of(type, length));
  const Address object = objects_.object_in(block);
  objects_.write_header(builder_, object, type, length);
  return object;
}

Address Heap::create_unreached(const Type& type, std::uint32_t length) {
  if (!plan_.is_sparse()) return create(type, length);
  const Bytes size = objects_.types().size_of(type, length);
  const Address object = objects_.object_in(allocate_old(builder_, size));
  if (unwritten_.empty() || unwritten_.back().end != object ||
      unwritten_.back().first.type != &type || unwritten_.back().first.length != length)
    unwritten_.push_back({{object, &type, length, size}, object});
  unwritten_.back().end += size;
  return object;
}

std::optional<Object> Heap::unwritten(Address object) const {
  const auto run = std::ranges::upper_bound(unwritten_, object, {}, &Unwritten::end);
  if (run == unwritten_.end() || object < run->first.address) return std::nullopt;
  return Object{object, run->first.type, run->first.length, run->first.size};
}

void Heap::link(Address slot, Address object) { objects_.store_reference(builder_, slot, object); }

void Heap::restart_old() {
  if (plan_.copies()) old_start_ = whole_.start + (old_start_ == whole_.start ? plan_.old : 0_B);
  old_top_ = old_start_;
  granules_.clear();
}

[[gnu::flatten]] void Heap::find_young_references(Port& port, AddressRange range,
                                                  std::vector<Address>& slots) const {
  range.end = std::min(range.end, old_top_);
  if (range.start >= range.end) return;
  const auto words_back =
      port.load<std::uint32_t>(block_offset_entry(range.start), block_offset_site);
  for_each_object(port, {range.start - 8_B * words_back, range.end}, [&](const Object& object) {
    const auto keep_if_young = [&](Address slot) {
      if (eden_.contains(objects_.load_reference(port, slot))) slots.push_back(slot);
    };
    objects_.for_each_slot(object, keep_if_young, range.start, range.end);
  });
}

// Inlined, the port costs nothing.
[[gnu::flatten]] std::vector<Address> Heap::young_references() const {
  Port unseen;
  std::vector<Address> slots;
  find_young_references(unseen, old(), slots);
  return slots;
}

}  // namespace heapline
