#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "sim/caches/rows.hpp"

namespace heapline::sim {

// Where a key belongs.
struct Place {
  std::uint32_t key, set;
  RowTag tag;
};

// How a line or page number gives its set and its tag, and back.
class SetIndex {
 public:
  // No key is above `highest_key`.
  SetIndex(std::uint32_t sets, std::uint32_t slices, std::uint64_t highest_key)
      : kind_(!std::has_single_bit(sets) ? Kind::remainder
              : slices > 1               ? Kind::hashed_bits
                                         : Kind::low_bits),
        whole_keys_(highest_key < INT32_MAX),
        sets_(sets),
        slices_(slices),
        slice_sets_(sets / slices),
        set_bits_(std::countr_zero(sets)),
        set_mask_(sets - 1),
        unused_hash_bits_(64 - set_bits_),
        slice_mask_(~(slice_sets_ - 1)),
        reciprocal_(~std::uint64_t{0} / sets + 1) {}

  [[nodiscard]] std::uint32_t sets() const { return sets_; }
  // Of LRU rows with so many vectors.
  [[nodiscard]] Known known(std::size_t vectors) const {
    return {whole_keys_ ? vectors : 0, kind_ == Kind::remainder, slices_ > 1};
  }

  template <Known known = Known{}>
  [[nodiscard]] Place place_of(std::uint32_t key) const {
    if (!known.may_divide || kind_ != Kind::remainder) [[likely]] {
      const std::uint32_t quotient = key >> set_bits_;
      const bool hashes = known.may_hash && kind_ == Kind::hashed_bits;
      return {key, (hashes ? key + shift_by_bits(quotient) : key) & set_mask_,
              tag_of<known>(key, quotient)};
    }
    // Divides by multiplying (Lemire, Kaser and Kurz, 2019).
    const auto quotient =
        static_cast<std::uint32_t>(static_cast<__uint128_t>(reciprocal_) * key >> 64);
    const std::uint32_t set = key - quotient * sets_ + slice_shift(quotient);
    return {key, std::min(set, set - sets_), tag_of<known>(key, quotient)};
  }

  template <Known known = Known{}>
  [[nodiscard]] std::uint32_t key_of(std::uint32_t set, RowTag tag) const {
    if (known.vectors != 0 || whole_keys_) [[likely]]
      return tag / 2 - 1;
    const std::uint32_t unshifted = set - slice_shift(tag / 2 - 1);
    return (tag / 2 - 1) * sets_ + std::min(unshifted, unshifted + sets_);
  }

 private:
  enum class Kind : std::uint8_t { low_bits, hashed_bits, remainder };

  template <Known known>
  [[nodiscard]] RowTag tag_of(std::uint32_t key, std::uint32_t quotient) const {
    return ((known.vectors != 0 || whole_keys_ ? key : quotient) + 1) * 2;
  }

  // The real hashes are secret. This one, too, sends lines that are a whole cache apart to slices
  // that look random, and keeps their set within the slice.
  static std::uint64_t hash_of(std::uint32_t quotient) {
    const std::uint64_t mixed = quotient * std::uint64_t{0x9E3779B97F4A7C15};
    return (mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9;
  }
  [[nodiscard]] std::uint32_t slice_shift(std::uint32_t quotient) const {
    if (slices_ == 1) return 0;
    return static_cast<std::uint32_t>((hash_of(quotient) >> 32) * slices_ >> 32) * slice_sets_;
  }
  // The same, for a power of two of sets.
  [[nodiscard]] std::uint32_t shift_by_bits(std::uint32_t quotient) const {
    return static_cast<std::uint32_t>(hash_of(quotient) >> unused_hash_bits_) & slice_mask_;
  }

  Kind kind_;
  bool whole_keys_;
  std::uint32_t sets_, slices_, slice_sets_;
  std::uint32_t set_bits_, set_mask_, unused_hash_bits_, slice_mask_;
  std::uint64_t reciprocal_;
};

}  // namespace heapline::sim
