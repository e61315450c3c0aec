#include "workload/gc/relocation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace heapline {
namespace {

const SlowPath evacuated{"evacuate"};
constexpr Bytes cache_line = 64_B;

}  // namespace

Relocation::Relocation(Heap& heap, std::size_t threads)
    : heap_(heap),
      map_(heap.arena().reserve(Bytes{heap.whole().size() / heap.plan().granule})),
      copiers_(threads) {
  Arena::commit(map_, 1_B);
  empty_to_space();
}

Address Relocation::entry_of(Address address) const {
  return biased_granule_map() + Bytes{address.value() >> heap_.granule_shift()};
}

Address Relocation::biased_granule_map() const {
  return map_ - Bytes{heap_.whole().start.value() >> heap_.granule_shift()};
}

// Spread over the old space, but with no regular stride, which would favour some of a TLB's sets.
// The first granule is taken, so that the set is never empty. As in HotSpot, humongous objects stay
// where they are.
void Relocation::choose_collection_set() {
  const HeapSettings& settings = heap_.plan().settings;
  if (settings.phase != Phase::relocating) return;
  for (const std::size_t granule : chosen_) old_entries_.as<std::uint8_t>()[granule] = 0;
  chosen_.clear();
  old_entries_ = entry_of(heap_.old().start);
  image_starts_.resize(heap_.granules().size());
  double owed_bytes = 0, dither = 0;
  Bytes image_size;
  for (std::size_t granule = 0; granule < heap_.granules().size(); ++granule) {
    const Heap::GranuleContents& contents = heap_.granules()[granule];
    if (contents.objects == 0 || contents.humongous) continue;
    const auto bytes = static_cast<double>(contents.bytes.count());
    owed_bytes += bytes * settings.evacuated_percent / 100;
    const bool is_due = owed_bytes >= bytes * dither;
    dither = std::fmod(dither + std::numbers::phi, 1);
    if (!is_due) continue;
    owed_bytes -= bytes;
    old_entries_.as<std::uint8_t>()[granule] = 1;
    chosen_.push_back(granule);
    // The gaps close by whole lines, so that each copy lies on its lines as the original does.
    const Bytes gap = contents.first_block - heap_.old().start - image_size;
    image_starts_[granule] = heap_.old().start + (gap - gap % cache_line);
    image_size = contents.first_block + contents.bytes - image_starts_[granule];
  }
  for (const Copier& copier : copiers_) Arena::commit(copier.start, image_size);
}

bool Relocation::in_collection_set(Port& port, Address object) const {
  return port.load<std::uint8_t>(entry_of(object), site::collection_set) != 0;
}

Address Relocation::block_for_copy(const Thread& thread, const Object& object) const {
  const Copier& copier = copiers_[thread.number];
  if (heap_.plan().settings.copy_order == CopyOrder::first_touch) return copier.top;
  return copier.start + (heap_.objects().block_of(object.address) -
                         image_starts_[heap_.granule_of(object.address)]);
}

void Relocation::keep(Thread& thread, const Object& object, Address copy) {
  Copier& copier = copiers_[thread.number];
  copier.top += object.size;
  copier.copies.push_back({object.address, copy});
  thread.port.note(evacuated);
}

Address Relocation::origin_of(Address object) const {
  if (!heap_.to_space().contains(object)) return object;
  const Copier& copier = copiers_[(object - heap_.to_space().start) / heap_.plan().to_space];
  return std::ranges::lower_bound(copier.copies, object, {}, &Copy::to)->from;
}

std::vector<Relocation::Copy> Relocation::copies() const {
  std::vector<Copy> all;
  for (const Copier& copier : copiers_) {
    all.insert(all.end(), copier.copies.begin(), copier.copies.end());
  }
  return all;
}

void Relocation::copy_back(Port& port, const std::function<void(const Object&)>& restored) {
  for (Copier& copier : copiers_) std::ranges::sort(copier.copies, {}, &Copy::to);
  const Objects& objects = heap_.objects();
  for (const Copy& copy : copies()) {
    Object object = objects.inspect(port, copy.to);
    object.address = objects.move(port, object, objects.block_of(copy.from));
    restored(object);
  }
}

void Relocation::empty_to_space() {
  Address top = heap_.to_space().start;
  for (Copier& copier : copiers_) {
    copier.start = copier.top = top;
    copier.copies.clear();
    top += heap_.plan().to_space;
  }
}

}  // namespace heapline
