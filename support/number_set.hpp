#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace heapline {

// Numbers below a limit, as bits. Only the stretches that have held one take memory.
class NumberSet {
 public:
  explicit NumberSet(std::uint64_t limit) : stretches_(limit / in_a_stretch + 1) {}

  [[nodiscard]] bool contains(std::uint64_t number) const {
    const Stretch* const stretch = stretches_[number / in_a_stretch].get();
    return stretch != nullptr && ((*stretch)[number % in_a_stretch / 64] >> number % 64 & 1) != 0;
  }

  // Whether it is new.
  bool insert(std::uint64_t number) {
    if (contains(number)) return false;
    std::unique_ptr<Stretch>& stretch = stretches_[number / in_a_stretch];
    if (!stretch) stretch = std::make_unique<Stretch>();
    (*stretch)[number % in_a_stretch / 64] |= std::uint64_t{1} << number % 64;
    ++size_;
    return true;
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  static constexpr std::uint64_t in_a_stretch = 1U << 14;
  using Stretch = std::array<std::uint64_t, in_a_stretch / 64>;

  std::vector<std::unique_ptr<Stretch>> stretches_;
  std::uint64_t size_ = 0;
};

}  // namespace heapline
