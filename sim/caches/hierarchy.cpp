#include "sim/caches/hierarchy.hpp"

#include <algorithm>

namespace heapline::sim {

Hierarchy::Hierarchy(const Machine& machine, Bytes memory, std::size_t cores, bool with_code,
                     std::uint64_t seed) {
  const auto level_of = [&](const Cache& cache) {
    return CacheLevel(cache, memory, cores, seed * 4 + depth_);
  };
  for (const auto& cache : {machine.l1d, machine.l2, machine.l3}) {
    if (!cache) break;
    levels_[depth_] = level_of(*cache);
    ++depth_;
  }
  if (with_code && machine.l1i) l1i_ = level_of(*machine.l1i);
  using Any = Given<PortableRows>;
  stores_invalidate_ = l1i_ || std::ranges::any_of(levels_, &CacheLevel::needs_coherence<Any>);
  has_guests_ = depth_ == most_levels && levels_.back().own().guests;
  const auto has_usual_lines = [](const CacheLevel& level) { return level.line_shift<Any>() == 6; };
  is_lone_core_ = cores == 1 && depth_ > 1 &&
                  std::ranges::all_of(std::span(levels_).first(depth_), has_usual_lines) &&
                  (!l1i_ || has_usual_lines(*l1i_));
  const Known first = levels_[0].own().sets.known();
  if (depth_ == 1 || levels_[1].inclusion() == Inclusion::victim) return;
  const Known second = levels_[1].own().sets.known();
  if (first.vectors == second.vectors && !first.may_divide && !second.may_divide && !first.may_hash)
    vectors_near_ = first.vectors;
  l3_lags_ =
      is_lone_core_ && depth_ == most_levels && levels_[2].inclusion() != Inclusion::inclusive;
  if (l3_lags_) vectors_far_ = levels_[2].own().sets.known().vectors;
}

}  // namespace heapline::sim
