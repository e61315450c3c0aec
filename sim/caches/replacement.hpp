#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "hwmodel/policy.hpp"

// The policies under which a line stays in its way. Each keeps two words for a set, zero at first.
namespace heapline::sim {

using WayMask = std::uint64_t;

struct SetState {
  std::uint64_t low = 0, high = 0;
};

constexpr WayMask way_bit(unsigned way) { return WayMask{1} << way; }
constexpr WayMask all_ways(unsigned ways) { return ~WayMask{0} >> (64 - ways); }

// Node n's children are 2n and 2n + 1, and its bit says whether the victim is on the right. With
// any number of ways: a branch that has none is never taken.
class TreePlru {
 public:
  explicit TreePlru(unsigned ways) : ways_(ways), leaves_(std::bit_ceil(ways)), paths_(ways) {
    for (unsigned way = 0; way < ways; ++way) {
      for (unsigned node = leaves_ + way; node > 1; node /= 2) {
        paths_[way].nodes |= way_bit(node / 2);
        paths_[way].turned_away |= WayMask{~node & 1} << node / 2;
      }
    }
  }

  void hit(SetState& set, unsigned way) const {
    set.low = (set.low & ~paths_[way].nodes) | paths_[way].turned_away;
  }

  unsigned fill(SetState& set, WayMask /*empty*/) const {
    unsigned way = 0;
    for (unsigned node = 1, half = leaves_ / 2; half > 0; half /= 2) {
      const auto right = static_cast<unsigned>(set.low >> node) & (way + half < ways_ ? 1 : 0);
      way += right * half;
      node = 2 * node + right;
    }
    hit(set, way);
    return way;
  }

 private:
  struct Path {
    WayMask nodes = 0, turned_away = 0;
  };

  unsigned ways_, leaves_;
  std::vector<Path> paths_;  // by way
};

// Trees of four ways, in LRU order. `low` has a nibble for each tree. `high` lists the trees, most
// recent first, each nibble XORed with its place so that zero is a valid order.
class LruOfPlru4 {
 public:
  explicit LruOfPlru4(unsigned ways) : trees_(ways / 4) {}

  void hit(SetState& set, unsigned way) const {
    const unsigned tree = way / 4;
    SetState bits = tree_of(set, tree);
    tree_.hit(bits, way % 4);
    set.low = (set.low & ~(WayMask{15} << 4 * tree)) | bits.low << 4 * tree;

    const std::uint64_t order = set.high ^ places;
    // The lowest nibble that is zero is the first to borrow.
    const std::uint64_t others = order ^ ones * tree;
    const std::uint64_t moved =
        all_ways(std::countr_zero((others - ones) & ~others & ones * 8) + 1);
    set.high = ((order & ~moved) | (order << 4 & moved) | tree) ^ places;
  }

  unsigned fill(SetState& set, WayMask empty) const {
    const auto oldest = static_cast<unsigned>((set.high ^ places) >> 4 * (trees_ - 1) & 15);
    SetState bits = tree_of(set, oldest);
    const unsigned way = empty != 0 ? std::countr_zero(empty) : 4 * oldest + tree_.fill(bits, 0);
    hit(set, way);
    return way;
  }

 private:
  static constexpr std::uint64_t places = 0xFEDC'BA98'7654'3210, ones = 0x1111'1111'1111'1111;

  static SetState tree_of(const SetState& set, unsigned tree) { return {set.low >> 4 * tree & 15}; }

  unsigned trees_;
  TreePlru tree_{4};
};

// A way's two bits are 3 less its age.
class Qlru {
 public:
  Qlru(unsigned ways, const Policy::Qlru& rules) : all_(all_ways(ways)), rules_(rules) {}

  void hit(SetState& set, unsigned way) const {
    const auto age = static_cast<unsigned>(3 - ((set.low >> way & 1) + 2 * (set.high >> way & 1)));
    set_age(set, way, age == 3 ? rules_.hit_at_3 : age == 2 ? rules_.hit_at_2 : 0);
    if (!rules_.ages_on_miss_only) grow_older(set, way_bit(way));
  }

  unsigned fill(SetState& set, WayMask empty) const {
    if (rules_.ages_on_miss_only) grow_older(set, 0);
    const WayMask candidates = empty != 0 ? empty : oldest(set);
    unsigned way = candidates == 0 ? 0 : std::countr_zero(candidates);
    if (empty != 0 && rules_.replacement == 2) way = 63 - std::countl_zero(empty);
    set_age(set, way, rules_.inserted_at);
    if (!rules_.ages_on_miss_only) grow_older(set, way_bit(way));
    return way;
  }

 private:
  [[nodiscard]] WayMask oldest(const SetState& set) const { return all_ & ~(set.low | set.high); }

  static void set_age(SetState& set, unsigned way, unsigned age) {
    set.low = (set.low & ~way_bit(way)) | WayMask{~age & 1} << way;
    set.high = (set.high & ~way_bit(way)) | WayMask{~age >> 1 & 1} << way;
  }

  void grow_older(SetState& set, WayMask accessed) const {
    const WayMask ageing = rules_.update % 2 == 1 ? all_ & ~accessed : all_;
    const WayMask watched = rules_.update == 1 ? ageing : all_;
    for (int steps = rules_.update < 2 ? 3 : 1; steps > 0 && (oldest(set) & watched) == 0;
         --steps) {
      set.high ^= ageing & ~set.low;
      set.low ^= ageing;
    }
  }

  WayMask all_;
  Policy::Qlru rules_;
};

// By SplitMix64, which keeps no step with a kernel's own generator.
class RandomWay {
 public:
  RandomWay(unsigned ways, std::uint64_t seed) : ways_(ways), draws_(seed) {}

  static void hit(SetState& /*set*/, unsigned /*way*/) {}

  unsigned fill(SetState& /*set*/, WayMask empty) {
    if (empty != 0) return std::countr_zero(empty);
    draws_ += 0x9E3779B97F4A7C15;
    const std::uint64_t mixed = (draws_ ^ draws_ >> 30) * 0xBF58476D1CE4E5B9;
    return static_cast<unsigned>(((mixed ^ mixed >> 27) * 0x94D049BB133111EB >> 32) * ways_ >> 32);
  }

 private:
  unsigned ways_;
  std::uint64_t draws_;
};

}  // namespace heapline::sim
