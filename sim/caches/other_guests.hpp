#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "hwmodel/machine.hpp"
#include "support/large_vector.hpp"

namespace heapline::sim {

// Those that share a cache, and push out each line that has lain unused for about its lifetime. So
// a fast loop keeps more of the cache than a slow one.
class OtherGuests {
 public:
  explicit OtherGuests(const Cache& cache)
      : ticks_per_ns_(ticks_in_a_lifetime / cache.lifetime), used_at_(slots_for(cache)) {}

  void note_use(std::uint32_t line, Nanoseconds now) { used_at_[slot_of(line)] = tick(now); }
  [[nodiscard]] bool took(std::uint32_t line, Nanoseconds now) const {
    const Tick used = used_at_[slot_of(line)];
    return static_cast<Tick>(tick(now) - used) >= lifetimes[(line + used) * 0x9E3779B9U >> 29];
  }

  [[gnu::always_inline]] void prefetch(std::uint32_t line) const {
    __builtin_prefetch(&used_at_[slot_of(line)]);
  }

  static Bytes memory_for(const Cache& cache) {
    return Bytes{cache.lifetime > 0 ? sizeof(Tick) * slots_for(cache) : 0};
  }

 private:
  // Lines that share a slot live too long: about one in a hundred.
  static std::size_t slots_for(const Cache& cache) {
    return std::bit_ceil(8 * (cache.size.value / cache.line.value));
  }

  using Tick = std::uint32_t;
  static constexpr Tick ticks_in_a_lifetime = 64;
  // Some lines go sooner and some later: from half of the lifetime to twice it.
  static constexpr std::array<Tick, 8> lifetimes{32, 39, 48, 58, 70, 86, 105, 128};

  [[nodiscard]] Tick tick(Nanoseconds now) const {
    return static_cast<Tick>(static_cast<std::int64_t>(now * ticks_per_ns_));
  }
  [[nodiscard]] std::size_t slot_of(std::uint32_t line) const {
    return line & (used_at_.size() - 1);
  }

  double ticks_per_ns_;
  LargeVector<Tick> used_at_;
};

}  // namespace heapline::sim
