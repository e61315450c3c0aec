#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "workload/ir/program.hpp"

namespace heapline::x86 {

using SiteSet = std::bitset<max_tags>;  // by number

// One of the ways in which a compiler might have laid out the same operation. All make the same
// accesses in the same order, yet their times can differ by a fifth.
struct CodeForm {
  std::uint64_t seed = 0;  // 0 is the program as it was emitted
  unsigned no_ops = 0;     // about so many go before each access of a padded site
  SiteSet padded{};

  // From a line's start to the operation's.
  [[nodiscard]] std::size_t loop_offset() const;
  // With arithmetic moved past instructions that it doesn't depend on, within basic blocks.
  [[nodiscard]] std::vector<ir::Instruction> reordered(std::vector<ir::Instruction> body) const;
  // The length of each, for the site's `nth` access in the code. It is the same in any program.
  [[nodiscard]] std::vector<std::uint8_t> no_ops_before(Site site, std::size_t nth) const;
};

// The sites that have as many accesses in the code of each program. Padding only those adds the
// same no-ops to all, and none to a barrier.
SiteSet shared_sites(const std::vector<const ir::Program*>& programs);

}  // namespace heapline::x86
