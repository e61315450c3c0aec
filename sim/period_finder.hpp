#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "support/large_vector.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// Whether the first thread's addresses go round in a short cycle. Only the start of each window is
// kept, so that a long run pays nothing for each access.
class PeriodFinder {
 public:
  void add(std::span<const Access> accesses) {
    accesses_ += accesses.size();
    if (is_open_ && sample_.size() < sample_limit) keep(accesses);
  }
  void begin_window();
  // `operations` counts over all threads.
  void end_window(Operations operations);

  // Of the last window. Empty unless the addresses repeat exactly, within 65,536 accesses.
  [[nodiscard]] std::optional<Operations> period() const;

 private:
  static constexpr std::size_t sample_limit = 1U << 18;

  void keep(std::span<const Access> accesses);

  LargeVector<Address> sample_;
  bool is_open_ = false;
  std::uint64_t accesses_ = 0;
  double accesses_per_operation_ = 0;
};

}  // namespace heapline::sim
