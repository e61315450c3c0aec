#include "native/page_frames.hpp"

#include <sys/mman.h>

#include <cstring>
#include <vector>

#include "workload/kernels/shuffle.hpp"

namespace heapline::native {
namespace {

constexpr Bytes frame_size = page_size(Pages::small);
constexpr Bytes moved_at_a_time = 32_MiB, smallest_pool = 8_MiB;

// Linux hands out first the frame that this CPU freed last.
void commit_from_a_pool(Address from, Bytes size, std::uint64_t seed) {
  const Bytes pool_size = std::max(smallest_pool, align_up(size, smallest_pool));
  Arena pool({pool_size, 0_B, Pages::huge});
  const Address frames = pool.carve(pool_size);
  // Advice on a part of a huge page splits it, so that its frames can be freed one by one.
  for (Bytes offset; offset < pool_size; offset += page_size(Pages::huge))
    madvise((frames + offset).as<void>(), frame_size.count(), MADV_COLD);
  const std::vector<std::uint32_t> order =
      shuffled_indices(static_cast<std::uint32_t>(pool_size / frame_size), seed);
  for (std::uint64_t page = 0; page < size / frame_size; ++page) {
    madvise((frames + frame_size * order[page]).as<void>(), frame_size.count(), MADV_DONTNEED);
    *(from + frame_size * page).as<volatile std::uint8_t>() = 0;
  }
}

}  // namespace

void change_frames(const Arena& arena, std::uint64_t seed) {
  std::vector<std::uint8_t> contents(std::min(moved_at_a_time, arena.reserved()).count());
  for (Bytes done; done < arena.reserved(); done += moved_at_a_time) {
    const Address from = arena.start() + done;
    const Bytes size = std::min(moved_at_a_time, arena.reserved() - done);
    std::memcpy(contents.data(), from.as<void>(), size.count());
    madvise(from.as<void>(), size.count(), arena.has_views() ? MADV_REMOVE : MADV_DONTNEED);
    if (arena.pages() == Pages::small) commit_from_a_pool(from, size, seed++);
    std::memcpy(from.as<void>(), contents.data(), size.count());
    if (!arena.has_views()) continue;
    for (const unsigned view : {1, 2})
      Arena::commit(arena.origin() + arena.view_span() * view + done, size);
  }
}

}  // namespace heapline::native
