#include "workload/heap/heap_plan.hpp"

#include <algorithm>
#include <bit>

namespace heapline {
namespace {

// HotSpot sizes a TLAB so that a thread takes about this many between collections.
constexpr std::uint64_t tlabs_per_eden = 50;
constexpr std::uint64_t least_operations_per_tlab = 8;
// Runs last whole edens, so a larger one would make a large heap take minutes.
constexpr Bytes largest_fitted_eden = 16_MiB;
// Enough that the evacuated share is right to a percent.
constexpr std::uint64_t fewest_live_granules = 128;
constexpr std::uint64_t most_granules = 1U << 20;  // in an old space that fills up
constexpr Bytes smallest_granule = 64_B;
// Less is quicker to write, in huge pages.
constexpr Bytes least_left_unwritten = 32_MiB;

Bytes smallest_eden(const HeapSettings& settings, const HeapNeeds& needs) {
  if (needs.per_operation == 0_B) return 0_B;
  const Bytes per_thread = std::max(256_KiB, needs.per_operation * least_operations_per_tlab);
  return std::max(1_MiB, per_thread * settings.threads);
}

// Half as much again as is live.
Bytes fitting_size(const HeapSettings& settings, const HeapNeeds& needs) {
  if (needs.per_operation == 0_B) return needs.initial;
  return needs.initial + std::max(needs.initial / 2, smallest_eden(settings, needs) * 4);
}

}  // namespace

Bytes region_size_for(Bytes heap) {
  return Bytes{std::bit_ceil(std::clamp(heap / 2048, 1_MiB, 32_MiB).count())};
}

HeapPlan::HeapPlan(const HeapSettings& asked, const HeapNeeds& needed)
    : settings(asked), needs(needed) {
  const Bytes size =
      std::max(settings.size.value_or(needs.usual_size.value_or(fitting_size(settings, needs))),
               smallest_size());
  region = region_size_for(size);
  if (allocates()) {
    const Bytes quarter_of_room = (size - needs.initial) / 4;
    const Bytes wanted =
        settings.size ? quarter_of_room : std::min(quarter_of_room, largest_fitted_eden);
    eden = align_up(std::max(wanted, smallest_eden(settings, needs)), region);
    const Bytes per_thread = eden / settings.threads;
    tlab = needs.per_operation *
           std::max(per_thread / tlabs_per_eden / needs.per_operation, least_operations_per_tlab);
  }
  old = align_up(std::max(size - eden, needs.initial + needs.per_operation), region);
  if (copies()) spare = old;
  granule = region;
  if (settings.phase == Phase::relocating) {
    const Bytes wanted = std::max({needs.initial / fewest_live_granules,
                                   allocates() ? old / most_granules : 0_B, smallest_granule});
    granule = std::min(region, Bytes{std::bit_floor(wanted.count())});
    // An object belongs to the region it starts in, and may reach well into the next.
    to_space = std::min(old, align_up(old * settings.evacuated_percent / 100 + region, region) * 2);
  }
}

// A collector would read every header.
bool HeapPlan::is_sparse() const {
  return settings.backing == Backing::for_model && needs.unreached >= least_left_unwritten &&
         !allocates() && settings.phase == Phase::idle &&
         settings.placement == Placement::allocation;
}

Bytes HeapPlan::smallest_size() const { return needs.initial + smallest_eden(settings, needs) * 2; }

Arena::Shape HeapPlan::arena() const {
  // Tables and bitmaps take under an eighth.
  const Bytes side = span() / 8 + forwarding_pool() + needs.side + 8_MiB + 1_MiB * settings.threads;
  // The code heap is mapped twice, and its own side structures are smaller than it.
  const Pages for_model = is_sparse() ? Pages::small : Pages::huge;
  return {span() + side + needs.code_space * 3,
          region,
          settings.pages,
          settings.coloured_views,
          settings.arena_offset,
          settings.backing == Backing::for_model ? std::optional{for_model} : std::nullopt};
}

Bytes HeapPlan::memory() const {
  const Bytes objects = (allocates() ? old : needs.initial) * (copies() ? 2 : 1) -
                        (is_sparse() ? needs.unreached : 0_B) + eden + to_space * settings.threads;
  // A table has up to four entries for each object.
  const Bytes forwarding_tables = 32_B * (to_space / needs.smallest_object);
  const Bytes marking_snapshot = settings.phase == Phase::marking ? objects : 0_B;
  return objects + forwarding_tables + marking_snapshot + needs.code + needs.side + span() / 16 +
         8_MiB;
}

Operations HeapPlan::operations_per_eden() const {
  // A TLAB is given up with less than one operation's worth left in it.
  return eden / settings.threads / tlab * (tlab / needs.per_operation - 1);
}

}  // namespace heapline
