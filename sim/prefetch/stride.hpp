#pragma once

#include <array>

#include "hwmodel/behaviour.hpp"
#include "sim/prefetch/wishes.hpp"

namespace heapline::sim {

// Follows an instruction that has taken the same step twice, into the L1.
class StridePrefetcher {
 public:
  explicit StridePrefetcher(const Prefetchers& traits)
      : distance_(traits.stride), crosses_pages_(traits.stride_crosses_pages) {}

  void see(std::uint8_t instruction, std::uint64_t offset, Wishes& wishes) {
    History& history = histories_[instruction];
    const std::uint64_t stride = offset - history.offset;  // wraps where it is negative
    if (stride != history.stride || stride == 0) {
      history = {offset, stride, 0};
      return;
    }
    history.offset = offset;
    if (history.ahead > 0) --history.ahead;
    for (int issued = 0; issued < 2 && history.ahead < distance_; ++issued) {
      const LineNumber line = line_at(offset + stride * (history.ahead + 1));
      if (!crosses_pages_ && page_of(line) != page_of(line_at(offset))) return;
      ++history.ahead;
      if (line != line_at(offset + stride * (history.ahead - 1))) wishes.push_back(line);
    }
  }

 private:
  struct alignas(32) History {
    std::uint64_t offset = 0, stride = 0;
    std::uint32_t ahead = 0;  // strides already asked for
  };

  std::uint32_t distance_;
  bool crosses_pages_;
  std::array<History, 256> histories_{};
};

}  // namespace heapline::sim
