#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hwmodel/machine.hpp"
#include "sim/caches/line_map.hpp"
#include "sim/caches/line_parts.hpp"
#include "sim/caches/other_guests.hpp"
#include "sim/caches/sets.hpp"
#include "sim/outcome.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

std::size_t caches_for(const Cache& cache, std::size_t cores);
Sets::Shape shape_of(const Cache& cache);

// All the caches of one level, kept coherent. A store makes the line stale in the other caches
// that hold it. It keeps its way there, and the next access to it is a coherence miss: true sharing
// if that touches bytes written meanwhile, else false.
class CacheLevel {
 public:
  struct Instance {
    Sets sets;
    std::size_t first_core, end_core;
    std::optional<OtherGuests> guests{};
    LineMap<std::uint64_t> stale{};              // the 64ths of the line that were written, if any
    std::vector<std::uint16_t> stale_by_hash{};  // how many lines there are stale

    std::uint32_t hash_mask = 0;

    std::uint16_t& stale_like(std::uint32_t line) {
      return stale_by_hash[(line ^ line >> 12) & hash_mask];
    }
  };

  CacheLevel() = default;
  CacheLevel(const Cache& cache, Bytes memory, std::size_t cores, std::uint64_t seed);
  // It points into itself.
  CacheLevel(CacheLevel&&) = default;
  CacheLevel& operator=(CacheLevel&&) = default;

  static Bytes memory_for(const Cache& cache, std::size_t cores);

  [[nodiscard]] Inclusion inclusion() const { return inclusion_; }
  Instance& cache_of(std::size_t core) { return *by_core_[core]; }
  // The core whose accesses come next has the cache that own() gives.
  void select(std::size_t core) { own_ = &cache_of(core); }
  Instance& own() { return *own_; }

  // In all of these, `G` is a Given, and `level` is this one's number.
  template <class G>
  [[nodiscard]] unsigned line_shift() const {
    return G::lone_core ? 6 : line_shift_;
  }
  template <class G>
  [[nodiscard]] std::uint32_t line_of(std::uint64_t physical) const {
    return static_cast<std::uint32_t>(physical >> line_shift<G>());
  }
  template <class G>
  [[nodiscard]] bool needs_coherence() const {
    return !G::lone_core && needs_coherence_;
  }

  template <class G, std::size_t level>
  [[nodiscard]] Place place_of(std::uint64_t physical) const {
    return own_->sets.place_of<G::at(level)>(line_of<G>(physical));
  }

  template <class G, std::size_t level>
  Touch touch(Place place, bool dirties = false) {
    const Touch touch = own_->sets.touch<G, G::at(level)>(place, dirties);
    if (needs_coherence<G>() && !touch.hit) {
      ++holders_of(place.key);
      if (touch.evicted != Held::no) --holders_of(touch.evicted_key);
    }
    return touch;
  }

  template <class G, std::size_t level>
  bool holds(Instance& cache, std::uint64_t physical) {
    return cache.sets.contains<G, G::at(level)>(place_of<G, level>(physical));
  }

  template <class G, std::size_t level>
  Held erase(Instance& cache, Place place) {
    const Held held = cache.sets.erase<G, G::at(level)>(place);
    if (needs_coherence<G>() && held != Held::no) --holders_of(place.key);
    return held;
  }
  template <class G, std::size_t level>
  Held erase(Instance& cache, std::uint64_t physical) {
    return erase<G, level>(cache, place_of<G, level>(physical));
  }

  // If not, no cache but the core's own has the line.
  template <class G, std::size_t level>
  bool may_be_elsewhere(std::uint64_t physical) {
    if (!needs_coherence<G>()) return false;
    const std::uint16_t holders = holders_of(line_of<G>(physical));
    return holders > 1 || (holders == 1 && !holds<G, level>(*own_, physical));
  }

  template <class G>
  bool may_be_stale(std::uint64_t physical) {
    return needs_coherence<G>() && own_->stale_like(line_of<G>(physical)) != 0;
  }

  // Whether the line was stale for the core, which now has it afresh.
  template <class G>
  Sharing refresh(const Access& access, std::uint64_t physical) {
    if (!may_be_stale<G>(physical)) return Sharing::none;
    std::uint64_t* const written = own_->stale.find(Line{line_of<G>(physical)});
    if (written == nullptr || *written == 0) return Sharing::none;
    --own_->stale_like(line_of<G>(physical));
    return (std::exchange(*written, 0) & parts_touched(physical, access.bytes, line_shift_)) != 0
               ? Sharing::true_sharing
               : Sharing::false_sharing;
  }

  template <class G, std::size_t level>
  void invalidate_others(const Access& store, std::uint64_t physical) {
    if (!may_be_elsewhere<G, level>(physical)) return;
    const Place place = place_of<G, level>(physical);
    int unfound = holders_of(place.key) - (own_->sets.contains<G, G::at(level)>(place) ? 1 : 0);
    // Each holder's record is a miss of the host's, and those should overlap.
    found_.clear();
    for (Instance& cache : caches_) {
      // The writer now owes the write-back.
      if (&cache == own_ || !cache.sets.set_dirty<G, G::at(level)>(place, false)) continue;
      cache.stale.prefetch(Line{place.key});
      found_.push_back(&cache);
      if (--unfound == 0) break;
    }
    const std::uint64_t parts = parts_touched(physical, store.bytes, line_shift_);
    for (Instance* const cache : found_) {
      std::uint64_t& written = cache->stale[Line{place.key}];
      if (written == 0) ++cache->stale_like(place.key);
      written |= parts;
      if (cache->stale.size() > 2 * cache->sets.capacity()) forget_evicted(*cache);
    }
  }

 private:
  [[gnu::noinline]] static void forget_evicted(Instance& cache);
  std::uint16_t& holders_of(std::uint32_t line) {
    return holders_[line * std::uint64_t{0x9E3779B97F4A7C15} >> holder_shift_];
  }

  Instance* own_ = nullptr;
  unsigned line_shift_ = 0, holder_shift_ = 0;
  Inclusion inclusion_{};
  bool needs_coherence_ = false;
  std::vector<Instance> caches_;
  std::vector<Instance*> by_core_, found_;
  // How many ways of all the caches hold a line with this hash. It spares most stores a search of
  // every cache.
  LargeVector<std::uint16_t> holders_;
};

}  // namespace heapline::sim
