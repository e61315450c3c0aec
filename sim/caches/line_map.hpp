#pragma once

#include <cstdint>
#include <utility>

#include "support/large_vector.hpp"

namespace heapline::sim {

// A line of memory, numbered from the start of the address space.
enum class Line : std::uint32_t {};

// A value for each line touched. A run touches millions out of a far larger space, so neither a
// table of them all nor std::unordered_map's node for each will do.
template <class Value>
class LineMap {
 public:
  // The reference lasts until the next line is added.
  Value& operator[](Line line) {
    Entry& entry = entry_for(line);
    return entry.line == vacant ? add(line) : entry.value;
  }

  Value* find(Line line) {
    Entry& entry = entry_for(line);
    return entry.line == vacant ? nullptr : &entry.value;
  }

  [[gnu::always_inline]] void prefetch(Line line) const {
    __builtin_prefetch(&entries_[home_of(line)]);
  }

  void for_each(const auto& visit) {
    for (Entry& entry : entries_) {
      if (entry.line != vacant) visit(entry.line, entry.value);
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  static constexpr Line vacant{~std::uint32_t{0}};

  struct Entry {
    Line line = vacant;
    Value value{};
  };

  // Neighbouring lines stay together in small groups, which spares a scan most of its misses.
  static constexpr std::size_t group = 8;

  [[nodiscard]] std::size_t home_of(Line line) const {
    const auto number = static_cast<std::uint64_t>(line);
    return ((number / group * 0x9E3779B97F4A7C15 >> shift_) + number % group) & mask_;
  }

  Entry& entry_for(Line line) {
    std::size_t at = home_of(line);
    while (entries_[at].line != line && entries_[at].line != vacant) at = (at + group + 1) & mask_;
    return entries_[at];
  }

  [[gnu::noinline]] Value& add(Line line) {
    if (2 * ++size_ > entries_.size()) grow();
    Entry& entry = entry_for(line);
    entry.line = line;
    return entry.value;
  }

  void grow() {
    --shift_;
    mask_ = 2 * mask_ + 1;
    for (const Entry& entry : std::exchange(entries_, LargeVector<Entry>(2 * entries_.size()))) {
      if (entry.line != vacant) entry_for(entry.line) = entry;
    }
  }

  unsigned shift_ = 58;
  std::size_t mask_ = ~std::size_t{0} >> shift_;
  LargeVector<Entry> entries_ = LargeVector<Entry>(mask_ + 1);
  std::size_t size_ = 0;
};

}  // namespace heapline::sim
