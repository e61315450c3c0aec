#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "sim/caches/cache_level.hpp"
#include "sim/explain/reuse_stack.hpp"

namespace heapline::sim {

// A fully associative twin for each cache of one level. Offsets are from the start of memory.
class ShadowLevel {
 public:
  ShadowLevel(const Cache& cache, std::size_t cores)
      : line_shift_(std::countr_zero(cache.line.value.count())),
        ways_(cache.size.value / cache.line.value),
        stacks_(caches_for(cache, cores)) {
    for (std::size_t core = 0; core < cores; ++core)
      cache_numbers_.push_back(caches_for(cache, core + 1) - 1);
  }

  [[nodiscard]] Line line_of(std::uint64_t offset) const {
    return static_cast<Line>(offset >> line_shift_);
  }
  [[nodiscard]] std::size_t cache_of(std::size_t core) const { return cache_numbers_[core]; }
  [[nodiscard]] std::size_t caches() const { return stacks_.size(); }
  [[nodiscard]] std::uint64_t ways() const { return ways_; }

  Reuse touch(std::size_t core, std::uint64_t offset) {
    return stacks_[cache_of(core)].touch(line_of(offset));
  }

  void use(std::size_t core, std::uint64_t offset) { stacks_[cache_of(core)].use(line_of(offset)); }

  [[gnu::always_inline]] void expect(std::size_t core, std::uint64_t offset) {
    stacks_[cache_of(core)].expect(line_of(offset));
  }

  void make_stale_for_others(std::size_t core, std::uint64_t offset) {
    for (std::size_t cache = 0; cache < stacks_.size(); ++cache) {
      if (cache != cache_of(core)) stacks_[cache].make_stale(line_of(offset));
    }
  }

  void erase(std::uint64_t offset) {
    for (ReuseStack& stack : stacks_) stack.erase(line_of(offset));
  }

 private:
  unsigned line_shift_;
  std::uint64_t ways_;
  std::vector<std::size_t> cache_numbers_;  // by core
  std::vector<ReuseStack> stacks_;
};

}  // namespace heapline::sim
