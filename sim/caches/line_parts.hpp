#pragma once

#include <algorithm>
#include <cstdint>

// A line's parts are its bytes, or the 64ths of a longer line. So a word has a bit for each.
namespace heapline::sim {

constexpr unsigned part_shift_for(unsigned line_shift) {
  return line_shift > 6 ? line_shift - 6 : 0;
}

// Of the line in which these bytes start.
constexpr std::uint64_t parts_touched(std::uint64_t offset, std::uint64_t bytes,
                                      unsigned line_shift) {
  const std::uint64_t line = std::uint64_t{1} << line_shift;
  const std::uint64_t start = offset & (line - 1);
  const std::uint64_t first = start >> part_shift_for(line_shift);
  const std::uint64_t last = (std::min(start + bytes, line) - 1) >> part_shift_for(line_shift);
  return ~std::uint64_t{0} >> (63 - (last - first)) << first;
}

}  // namespace heapline::sim
