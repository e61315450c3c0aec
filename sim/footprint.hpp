#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "sim/page_map.hpp"
#include "sim/period_finder.hpp"
#include "support/number_set.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// The distinct lines and pages of memory that accesses have touched.
class FootprintCounter {
 public:
  FootprintCounter(const AddressSpace& space, Bytes line)
      : space_(space),
        line_shift_(std::countr_zero(line.count())),
        lines_(space.view_span / line),
        pages_(space.view_span / space.page) {}

  void add(std::span<const Access> accesses) {
    const AddressSpace space = space_;
    const unsigned line_shift = line_shift_;
    for (const Access& access : accesses) {
      const Bytes offset = space.offset_in_memory(access.address);
      if (lines_.insert(offset.count() >> line_shift)) [[unlikely]]
        pages_.insert(offset.count() >> std::countr_zero(space.page.count()));
    }
    period_.add(accesses);
  }

  void begin_window() { period_.begin_window(); }
  // After each window, with its operations over all threads.
  void end_window(Operations operations) { period_.end_window(operations); }
  // After how many of its operations a thread's addresses came round again in the last window.
  [[nodiscard]] std::optional<Operations> period() const { return period_.period(); }

  [[nodiscard]] std::uint64_t lines() const { return lines_.size(); }
  [[nodiscard]] std::uint64_t pages() const { return pages_.size(); }

 private:
  AddressSpace space_;
  unsigned line_shift_;
  NumberSet lines_, pages_;
  PeriodFinder period_;
};

}  // namespace heapline::sim
