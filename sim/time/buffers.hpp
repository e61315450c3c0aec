#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "hwmodel/behaviour.hpp"

// What a core holds of the work in flight.
namespace heapline::sim {

// When things that are on their way arrive, for as many as can be at once.
class Arrivals {
 public:
  void expect(std::uint64_t key, Cycles at) { entries_[slot_of(key)] = {key, at}; }
  [[nodiscard]] Cycles of(std::uint64_t key) const {
    const Entry& entry = entries_[slot_of(key)];
    return entry.key == key ? entry.at : 0;
  }

 private:
  struct Entry {
    std::uint64_t key = 0;
    Cycles at = 0;
  };

  static std::size_t slot_of(std::uint64_t key) { return key * 0x9E3779B97F4A7C15 >> 53; }

  std::vector<Entry> entries_{2048};
};

// The times at which the last so many entries of a queue left it. A length of 0 is no limit.
class Queue {
 public:
  explicit Queue(double length) : length_(static_cast<std::size_t>(std::lround(length))) {}

  [[nodiscard]] Cycles room_for(std::size_t entries) const {
    if (length_ == 0) return 0;
    return left_at_[(count_ + std::min(entries, length_) - 1 - length_) % longest];
  }
  void add(std::size_t entries, Cycles leaves) {
    for (; entries > 0; --entries) left_at_[count_++ % longest] = leaves;
  }

 private:
  static constexpr std::size_t longest = 4096;

  std::size_t length_;
  std::size_t count_ = 0;
  std::vector<Cycles> left_at_ = std::vector<Cycles>(longest);
};

// Instructions whose operands are not yet known. Unlike a queue's entries, they leave in any order.
// They come in the order of their times, so a calendar of whole cycles finds the next to leave.
class WaitingRoom {
 public:
  explicit WaitingRoom(double seats) : seats_(static_cast<std::size_t>(std::lround(seats))) {}

  // When one that comes at `at`, and can leave at `until`, gets in.
  Cycles admit(Cycles at, Cycles until) {
    if (seats_ == 0 || until <= at) return at;
    const auto now = static_cast<std::uint64_t>(static_cast<std::int64_t>(at));
    while (seated_ > 0 && (first_ <= now || seated_ == seats_)) {
      at = std::max(at, static_cast<Cycles>(first_));
      empty_first_cycle();
    }
    // Rounded in half cycles, since std::llround is a call.
    const std::uint64_t leaves =
        (static_cast<std::int64_t>(2 * std::clamp(until, at, at + horizon - 2)) + 1) / 2;
    first_ = seated_++ == 0 ? leaves : std::min(first_, leaves);
    ++leaving_[leaves % horizon];
    any_leaving_[leaves % horizon / 64] |= std::uint64_t{1} << leaves % 64;
    return at;
  }

 private:
  static constexpr std::size_t horizon = 16384;  // in cycles; a longer wait is cut short

  void empty_first_cycle() {
    seated_ -= std::exchange(leaving_[first_ % horizon], 0);
    any_leaving_[first_ % horizon / 64] &= ~(std::uint64_t{1} << first_ % 64);
    if (seated_ == 0) return;
    const auto rest_of_word = [&] { return any_leaving_[first_ % horizon / 64] >> first_ % 64; };
    while (rest_of_word() == 0) first_ += 64 - first_ % 64;
    first_ += std::countr_zero(rest_of_word());
  }

  std::size_t seats_, seated_ = 0;
  std::uint64_t first_ = 0;  // the first cycle in which any leaves
  std::vector<std::uint16_t> leaving_ = std::vector<std::uint16_t>(seats_ == 0 ? 0 : horizon);
  std::array<std::uint64_t, horizon / 64> any_leaving_{};
};

}  // namespace heapline::sim
