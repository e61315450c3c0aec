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
  for (std::size_t core = 0; core < cores; ++core) {
    if (core % sharers == 0) {
      caches_.push_back({Sets(shape_of(cache), seed + core, memory / cache.line.value), core,
                         std::min(core + sharers, cores)});
      if (sharers < cores)
        caches_.back().stale_by_hash.resize(counts_for(caches_.back().sets.capacity(), 1U << 15));
      if (cache.lifetime > 0) caches_.back().guests.emplace(cache);
    }
    cache_numbers_.push_back(static_cast<std::uint32_t>(core / sharers));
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

std::uint64_t CacheLevel::parts_touched(const Access& access, std::uint64_t physical) const {
  const unsigned part_shift = line_shift_ > 6 ? line_shift_ - 6 : 0;
  const std::uint64_t offset = physical & ((1U << line_shift_) - 1);
  const std::uint64_t first = offset >> part_shift;
  const std::uint64_t last = (offset + access.bytes - 1) >> part_shift;
  return ~std::uint64_t{0} >> (63 - (last - first)) << first;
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
