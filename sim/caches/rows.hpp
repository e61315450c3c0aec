#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

// A set as a row of tags, padded to whole vectors with empty ones. Under LRU the row is in recency
// order: a touch moves the tag to the front, and on a miss that pushes the last one out.
namespace heapline::sim {

// Twice a key, counted from 1, plus 1 if it is dirty; 0 is an empty way. Where whole keys would not
// fit, it has only what tells a key from the others of its set. So tags never alias.
using RowTag = std::uint32_t;
inline constexpr RowTag dirty_bit = 1;
inline constexpr std::size_t tags_per_vector = 8;

constexpr bool same_key(RowTag a, RowTag b) { return (a ^ b) <= dirty_bit; }

enum class VectorPath : std::uint8_t { portable, avx2 };

VectorPath fastest_vector_path();

// A vector, for what the compiler's own operators can say.
using Lanes = std::uint32_t __attribute__((vector_size(32), aligned(32)));

// Two kinds of code for rows. `apart` calls a member function that has all of its own callees
// inlined, and so keeps one path out of another's registers.
struct PortableRows {
  template <auto function, class Object, class... Arguments>
  [[gnu::noinline]] static auto apart(Object* object, Arguments... arguments) {
    return (object->*function)(arguments...);
  }

  // A bit for each lane that a comparison has set.
  static unsigned bits_of(const Lanes& lanes) {
    unsigned bits = 0;
    for (unsigned lane = 0; lane < tags_per_vector; ++lane) bits |= (lanes[lane] & 1) << lane;
    return bits;
  }

  // A bit for each way that holds the tag's key.
  static std::uint64_t matches(const RowTag* row, std::size_t vectors, RowTag tag) {
    std::uint64_t ways = 0;
    for (std::size_t way = 0; way < vectors * tags_per_vector; ++way) {
      ways |= static_cast<std::uint64_t>(same_key(row[way], tag)) << way;
    }
    return ways;
  }

  // Puts the tag first, and all others back by one. `kept` has the last vector's ways set.
  static void push(RowTag* row, std::size_t vectors, const Lanes& kept, RowTag tag) {
    RowTag* const end = row + vectors * tags_per_vector;
    std::copy_backward(row, end - 1, end);
    row[0] = tag;
    for (std::size_t lane = 0; lane < tags_per_vector; ++lane)
      (end - tags_per_vector)[lane] &= kept[lane];
  }

  // Puts the way's own tag first, with `dirt` added.
  static void promote(RowTag* row, std::size_t /*vectors*/, std::size_t way, RowTag dirt) {
    std::rotate(row, row + way, row + way + 1);
    row[0] |= dirt;
  }

  // Those after `way` move forward by one, over it.
  static void shift_out(RowTag* row, std::size_t vectors, std::size_t way) {
    *std::copy(row + way + 1, row + vectors * tags_per_vector, row + way) = 0;
  }
};

#if defined(__x86_64__)
// Without a branch on the way, which is as unpredictable for the host as the stream is.
struct Avx2Rows {
  template <auto function, class Object, class... Arguments>
  [[gnu::target("avx2,bmi,bmi2,popcnt"), gnu::flatten, gnu::noinline]] static auto apart(
      Object* object, Arguments... arguments) {
    return (object->*function)(arguments...);
  }

  [[gnu::target("avx2")]] static unsigned bits_of(const Lanes& lanes) {
    return _mm256_movemask_ps(reinterpret_cast<__m256>(lanes));
  }

  [[gnu::target("avx2")]] static std::uint64_t matches(const RowTag* row, std::size_t vectors,
                                                       RowTag tag) {
    const auto* const cells = reinterpret_cast<const Lanes*>(row);
    std::uint64_t ways = 0;
    for (std::size_t v = 0; v < vectors; ++v)
      ways |= std::uint64_t{bits_of(cells[v] >> 1 == tag >> 1)} << tags_per_vector * v;
    return ways;
  }

  [[gnu::target("avx2")]] static void push(RowTag* row, std::size_t vectors, const Lanes& kept,
                                           RowTag tag) {
    auto* const cells = reinterpret_cast<__m256i*>(row);
    __m256i carried = in_first_lane(tag);
    for (std::size_t v = 0; v + 1 < vectors; ++v) cells[v] = moved_back(cells[v], carried);
    cells[vectors - 1] = moved_back(cells[vectors - 1], carried) & reinterpret_cast<__m256i>(kept);
  }

  [[gnu::target("avx2")]] static void promote(RowTag* row, std::size_t vectors, std::size_t way,
                                              RowTag dirt) {
    auto* const cells = reinterpret_cast<__m256i*>(row);
    if (vectors > 1) {
      __m256i carried = in_first_lane(row[way] | dirt);
      for (std::size_t v = 0; v < vectors; ++v)
        cells[v] = split(way + 1, v, moved_back(cells[v], carried), cells[v]);
      return;
    }
    const __m256i order = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&to_front[way]));
    *cells = _mm256_or_si256(_mm256_permutevar8x32_epi32(*cells, order), in_first_lane(dirt));
  }

  [[gnu::target("avx2")]] static void shift_out(RowTag* row, std::size_t vectors, std::size_t way) {
    auto* const cells = reinterpret_cast<__m256i*>(row);
    __m256i carried = _mm256_setzero_si256();
    for (std::size_t v = vectors; v-- > 0;) {
      const __m256i before = cells[v];
      const __m256i rotated =
          _mm256_permutevar8x32_epi32(before, _mm256_setr_epi32(1, 2, 3, 4, 5, 6, 7, 0));
      cells[v] = split(way, v, before, _mm256_blend_epi32(rotated, carried, 128));
      carried = rotated;
    }
  }

 private:
  static constexpr std::size_t widest = 4 * tags_per_vector;
  static constexpr auto none_then_all = [] {
    std::array<RowTag, 2 * widest> lanes{};
    std::fill(lanes.begin() + widest, lanes.end(), ~RowTag{0});
    return lanes;
  }();

  static constexpr auto to_front = [] {
    std::array<std::array<std::uint32_t, tags_per_vector>, tags_per_vector> orders{};
    for (std::uint32_t way = 0; way < tags_per_vector; ++way) {
      for (std::uint32_t lane = 0; lane < tags_per_vector; ++lane) {
        orders[way][lane] = lane == 0 ? way : lane <= way ? lane - 1 : lane;
      }
    }
    return orders;
  }();

  [[gnu::target("avx2")]] static __m256i in_first_lane(RowTag tag) {
    return _mm256_setr_epi32(static_cast<int>(tag), 0, 0, 0, 0, 0, 0, 0);
  }

  // The first lane of `carried` comes in, and what goes out takes its place.
  [[gnu::target("avx2")]] static __m256i moved_back(__m256i tags, __m256i& carried) {
    const __m256i rotated =
        _mm256_permutevar8x32_epi32(tags, _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6));
    const __m256i moved = _mm256_blend_epi32(rotated, carried, 1);
    carried = rotated;
    return moved;
  }

  // Of a row's vector: the ways before `way` from one, and the rest from the other.
  [[gnu::target("avx2")]] static __m256i split(std::size_t way, std::size_t vector, __m256i front,
                                               __m256i back) {
    const auto* const mask = &none_then_all[widest + tags_per_vector * vector - way];
    return _mm256_blendv_epi8(front, back,
                              _mm256_loadu_si256(reinterpret_cast<const __m256i*>(mask)));
  }
};
#endif

// Calls a lambda with the kind as its template argument.
void with_rows([[maybe_unused]] VectorPath path, const auto& work) {
#if defined(__x86_64__)
  if (path == VectorPath::avx2) return work.template operator()<Avx2Rows>();
#endif
  work.template operator()<PortableRows>();
}

// What the compiler may take for granted about some sets.
struct Known {
  // In each row. If not 0, the rows are LRU and have whole keys in their tags.
  std::size_t vectors = 0;
  bool may_divide = true, may_hash = true;  // to find a key's set
};

// The same about a machine. The engine's rules are written once, and compiled for a few of these.
// With the defaults they hold for any machine. The L1 and the L2 are `near`.
template <class RowCode, bool is_lone_core = false, std::size_t vectors_near = 0,
          std::size_t vectors_far = 0>
struct Given : RowCode {
  using Rows = RowCode;
  template <std::size_t vectors>
  using WithFar = Given<RowCode, is_lone_core, vectors_near, vectors>;

  // One core, with two or three levels of 64-byte lines.
  static constexpr bool lone_core = is_lone_core;
  static constexpr Known at(std::size_t level) {
    return level < 2 ? Known{vectors_near, vectors_near == 0, level > 0} : Known{vectors_far};
  }
};

}  // namespace heapline::sim
