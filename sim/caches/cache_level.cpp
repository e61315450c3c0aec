#include "sim/caches/cache_level.hpp"

#include <algorithm>
#include <bit>

namespace heapline::sim {
namespace {

std::size_t sharers_of(const Cache& cache, std::size_t cores) {
  return cache.shared_by.value == 0 ? cores : cache.shared_by.value;
}

// For counts by a line's hash, which are mostly zeros unless the caches are huge.
std::size_t counts_for(std::uint64_t lines, std::size_t most) {
  return std::min<std::size_t>(most, std::bit_ceil(4 * lines));
}

}  // namespace

std::size_t caches_for(const Cache& cache, std::size_t cores) {
  return (cores - 1) / sharers_of(cache, cores) + 1;
}

Sets::Shape shape_of(const Cache& cache) {
  // Hashing the whole index is hashing among slices of one set each.
  const auto slices = cache.hashed_index ? static_cast<std::uint32_t>(cache.sets()) : cache.slices;
  return {cache.sets(), cache.ways.value, cache.policy, slices};
}

CacheLevel::CacheLevel(const Cache& cache, Bytes memory, std::size_t cores, std::uint64_t seed)
    : line_shift_(std::countr_zero(cache.line.value.count())), inclusion_(cache.inclusion) {
  const std::size_t sharers = sharers_of(cache, cores);
  caches_.reserve(caches_for(cache, cores));  // since by_core_ points into it
  for (std::size_t core = 0; core < cores; core += sharers) {
    Instance& own =
        caches_.emplace_back(Instance{Sets(shape_of(cache), seed + core, memory / cache.line.value),
                                      core, std::min(core + sharers, cores)});
    by_core_.resize(own.end_core, &own);
    if (cache.lifetime > 0) own.guests.emplace(cache);
    if (sharers >= cores) continue;
    own.stale_by_hash.resize(counts_for(own.sets.capacity(), 1U << 15));
    own.hash_mask = static_cast<std::uint32_t>(own.stale_by_hash.size() - 1);
  }
  needs_coherence_ = caches_.size() > 1;
  select(0);
  if (!needs_coherence_) return;
  holders_.resize(counts_for(caches_.size() * own_->sets.capacity(), 1U << 22));
  holder_shift_ = 64 - std::countr_zero(holders_.size());
}

Bytes CacheLevel::memory_for(const Cache& cache, std::size_t cores) {
  return (shape_of(cache).memory() + OtherGuests::memory_for(cache)) * caches_for(cache, cores);
}

void CacheLevel::forget_evicted(Instance& cache) {
  std::exchange(cache.stale, {}).for_each([&](Line line, std::uint64_t written) {
    const auto key = static_cast<std::uint32_t>(line);
    if (written == 0) return;
    if (cache.sets.contains<PortableRows>(cache.sets.place_of(key))) {
      cache.stale[line] = written;
    } else {
      --cache.stale_like(key);
    }
  });
}

}  // namespace heapline::sim
