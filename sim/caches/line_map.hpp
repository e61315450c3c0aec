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
    if (2 * size_ >> bits_ != 0) grow();
    Entry& entry = entry_for(line);
    if (std::exchange(entry.line, line) == vacant) ++size_;
    return entry.value;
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

  [[nodiscard]] std::size_t home_of(Line line) const {
    return static_cast<std::uint64_t>(line) * 0x9E3779B97F4A7C15 >> (64 - bits_);
  }

  Entry& entry_for(Line line) {
    std::size_t at = home_of(line);
    while (entries_[at].line != line && entries_[at].line != vacant) {
      at = (at + 1) & ~(~std::size_t{0} << bits_);
    }
    return entries_[at];
  }

  [[gnu::noinline]] void grow() {
    ++bits_;
    for (const Entry& entry : std::exchange(entries_, LargeVector<Entry>(2 * entries_.size()))) {
      if (entry.line != vacant) entry_for(entry.line) = entry;
    }
  }

  unsigned bits_ = 6;
  LargeVector<Entry> entries_ = LargeVector<Entry>(std::size_t{1} << bits_);
  std::size_t size_ = 0;
};

}  // namespace heapline::sim
