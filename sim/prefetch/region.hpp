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
    const Lanes places = static_cast<std::uint32_t>(line) - firsts_;
    const unsigned found = Rows::bits_of(places < spans);
    used_ |= ones << (places & shifts) & (region_bits == (found & -found));
    return found != 0;
  }

  template <class Rows>
  void see_miss(std::uint8_t instruction, std::uint64_t offset, Wishes& wishes) {
    const LineNumber line = line_at(offset);
    if (note_use<Rows>(line)) return;
    const std::size_t oldest = opened_++ % regions;
    learn(patterns_[pattern_of_[oldest]], used_[oldest]);
    // Whole vectors are written, since a load of one would wait long for a store to one lane.
    const Lanes is_oldest = region_bits == 1U << oldest;
    used_ &= ~is_oldest;
    firsts_ =
        (firsts_ & ~is_oldest) | (static_cast<std::uint32_t>(line - lines_before) & is_oldest);
    pattern_of_[oldest] = quarters * instruction + offset / 16 % quarters;
    for (unsigned next = patterns_[pattern_of_[oldest]].high; next != 0; next &= next - 1) {
      const LineNumber wanted = line - lines_before + std::countr_zero(next);
      if (page_of(wanted) == page_of(line)) wishes.push_back(wanted);
    }
  }

 private:
  static constexpr unsigned lines_before = 4, span = lines_before + 1 + 6;
  static constexpr std::size_t regions = 8, quarters = 4;
  static constexpr Lanes region_bits{1, 2, 4, 8, 16, 32, 64, 128};
  static constexpr Lanes ones = Lanes{} + 1, shifts = ones * 31, spans = ones * span;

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

  // Of each open region: the low bits of its first line, and a bit for each line that was used.
  Lanes firsts_ = Lanes{} + (1U << 31), used_{};
  std::array<std::size_t, regions> pattern_of_{};
  std::size_t opened_ = 0;
  std::array<Pattern, 256 * quarters> patterns_{};
};

}  // namespace heapline::sim
