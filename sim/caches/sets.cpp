#include "sim/caches/sets.hpp"

#include <algorithm>
#include <bit>

namespace heapline::sim {
namespace {

// A wider row under LRU is slower than a list.
constexpr std::uint32_t most_ways_in_order = 4 * tags_per_vector;

std::size_t vectors_for(const Sets::Shape& shape) {
  if (shape.policy.kind == Policy::Kind::lru && shape.ways > most_ways_in_order) return 0;
  return (shape.ways - 1) / tags_per_vector + 1;
}

}  // namespace

VectorPath fastest_vector_path() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt")) {
    return VectorPath::avx2;
  }
#endif
  return VectorPath::portable;
}

std::uint64_t Sets::Shape::key_limit() const {
  return std::min(std::uint64_t{1} << 32, sets * ((std::uint64_t{1} << 31) - 1));
}

Bytes Sets::Shape::memory() const {
  constexpr std::size_t in_a_list = 64;  // an entry, and its share of the buckets
  const std::size_t vectors = vectors_for(*this);
  const std::size_t tags =
      vectors == 0 ? in_a_list * ways : sizeof(RowTag) * tags_per_vector * vectors;
  return Bytes{sets * (tags + (policy.kind == Policy::Kind::lru ? 0 : sizeof(SetState)))};
}

Sets::Form Sets::form_of(const Shape& shape) {
  if (shape.policy.kind != Policy::Kind::lru) return Form::in_place;
  const std::size_t vectors = vectors_for(shape);
  if (vectors == 0) return Form::lists;
  return vectors == 1 ? Form::one_vector : vectors == 2 ? Form::two_vectors : Form::more_vectors;
}

Sets::Replacement Sets::replacement_for(const Shape& shape, std::uint64_t seed) {
  switch (shape.policy.kind) {
    case Policy::Kind::plru: return TreePlru(shape.ways);
    case Policy::Kind::lru_of_plru4: return LruOfPlru4(shape.ways);
    case Policy::Kind::qlru: return Qlru(shape.ways, shape.policy.qlru);
    default: return RandomWay(shape.ways, seed);
  }
}

Sets::Sets(const Shape& shape, std::uint64_t seed, std::uint64_t highest_key)
    : index_(static_cast<std::uint32_t>(shape.sets), shape.slices, highest_key),
      form_(form_of(shape)),
      ways_(shape.ways),
      row_vectors_(vectors_for(shape)),
      last_way_(ways_ - 1),
      rows_(shape.sets * row_vectors_ * tags_per_vector),
      lists_(form_ == Form::lists ? RecencyLists(index_.sets(), ways_) : RecencyLists()),
      replacement_(replacement_for(shape, seed)),
      states_(form_ == Form::in_place ? shape.sets : 0) {
  for (std::size_t lane = 0; lane <= last_way_ % tags_per_vector; ++lane)
    ways_in_last_vector_[lane] = ~RowTag{0};
}

}  // namespace heapline::sim
