#pragma once

#include <array>
#include <bit>

#include "sim/caches/rows.hpp"
#include "sim/prefetch/wishes.hpp"

namespace heapline::sim {

// AMD's. When an instruction misses the L1, it fetches those lines around that have mostly been
// used after the same instruction missed in the same quarter of a line. So it learns where an
// object straddles two lines.
class RegionPrefetcher {
 public:
  // Whether the line lies in a region that is being watched. The first such takes note.
  template <class Rows>
  bool note_use(LineNumber line) {
    const auto low_bits = static_cast<std::uint32_t>(line);
    const unsigned found = Rows::bits_of(low_bits - firsts_ <= last_places_);
    const unsigned first = std::countr_zero(found | 1U << regions);
    Region& region = regions_[first];
    region.used |= 1U << (low_bits - region.first) % 32;
    return found != 0;
  }

  template <class Rows>
  void see_miss(std::uint8_t instruction, std::uint64_t offset, Wishes& wishes) {
    const LineNumber line = line_at(offset);
    if (note_use<Rows>(line)) return;
    const std::size_t oldest = opened_++ % regions;
    Region& region = regions_[oldest];
    learn(patterns_[region.pattern], region.used);
    region = {static_cast<std::uint32_t>(line - lines_before), 0,
              quarters * instruction + offset / 16 % quarters};
    // The whole vector is written, since a load of it would wait long for a store to one lane.
    firsts_ = lane_numbers == static_cast<std::uint32_t>(oldest) ? Lanes{} + region.first : firsts_;
    for (unsigned next = patterns_[region.pattern].high; next != 0; next &= next - 1) {
      const LineNumber wanted = line - lines_before + std::countr_zero(next);
      if (page_of(wanted) == page_of(line)) wishes.push_back(wanted);
    }
  }

 private:
  static constexpr unsigned lines_before = 4, span = lines_before + 1 + 6;
  static constexpr std::size_t regions = 8, quarters = 4;
  static constexpr Lanes lane_numbers{0, 1, 2, 3, 4, 5, 6, 7};

  struct Region {
    std::uint32_t first = 0;  // the low bits of its first line
    std::uint32_t used = 0;   // a bit for each line
    std::size_t pattern = 0;
  };

  // For each line of the span, the two bits of a counter that stops at 0 and at 3.
  struct Pattern {
    std::uint16_t low = 0;
    std::uint32_t high = 0;
  };

  static void learn(Pattern& pattern, unsigned used) {
    const unsigned up = used & ~(1U << lines_before);
    const unsigned low = pattern.low, high = pattern.high;
    pattern = {static_cast<std::uint16_t>((up & (high | ~low)) | (high & ~low)),
               (up & (high | low)) | (high & low)};
  }

  Lanes firsts_ = Lanes{} + (1U << 31);
  Lanes last_places_ = Lanes{} + (span - 1);   // GCC would build a constant anew for each use
  std::array<Region, regions + 1> regions_{};  // the last takes the uses that lie in none
  std::size_t opened_ = 0;
  std::array<Pattern, 256 * quarters> patterns_{};
};

}  // namespace heapline::sim
