#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/caches/line_map.hpp"
#include "sim/explain/explanation.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// Which bytes of a line are touched between one miss on it and the next. Every access in between
// hit, so this needs word of an eviction only where a prefetch has undone it.
class LineUseCounter {
 public:
  LineUseCounter(Bytes line, std::size_t caches);

  // `offset` is from the start of memory.
  void add(const Access& access, std::uint64_t offset, std::size_t cache, Account account,
           bool missed);
  [[gnu::always_inline]] void expect(std::uint64_t offset, std::size_t cache) {
    stays_[cache].prefetch(line_of(offset));
  }
  // For a line that came back without a miss.
  void evict(std::uint64_t offset, std::size_t cache);
  // Counts the lines that are still held.
  void finish();
  [[nodiscard]] std::optional<LineUse> use(Account account, double operations) const;

 private:
  struct Stay {
    // Bytes, or 64ths of a longer line; none once the stay has ended. So aligned, an entry has no
    // gap.
    [[gnu::packed, gnu::aligned(4)]] std::uint64_t parts = 0;
    Site site;
    Account account{};
  };
  struct Sum {
    std::uint64_t lines = 0, parts = 0;
  };
  struct Totals {
    std::array<Sum, max_tags> by_site{};
    std::array<std::uint64_t, 8> by_eighths{};
  };

  [[nodiscard]] Line line_of(std::uint64_t offset) const;
  void end(Stay& stay);

  Bytes line_;
  unsigned line_shift_;
  Bytes part_;
  std::vector<LineMap<Stay>> stays_;  // by cache
  std::array<Totals, 4> totals_{};    // by account
};

}  // namespace heapline::sim
