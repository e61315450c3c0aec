#pragma once

#include <cstdint>
#include <vector>

#include "sim/caches/line_map.hpp"

namespace heapline::sim {

// How a line stood when it was touched.
struct Reuse {
  enum class State : std::uint8_t {
    unseen,
    held,
    stale,   // another core has written it since; it still takes up its way
    erased,  // flushed or patched since; its way was freed
  };

  State state = State::unseen;
  std::uint32_t distance = 0;  // unless unseen: the ways that were used more recently

  [[nodiscard]] bool hits_with(std::uint64_t ways) const {
    return state == State::held && distance < ways;
  }
};

// Mattson's stack: a fully associative LRU cache of every size at once. Each touch takes the next
// slot in a row of bits and frees the line's last one, so a distance is a count of bits.
class ReuseStack {
 public:
  ReuseStack();

  Reuse touch(Line line);
  void make_stale(Line line);
  void erase(Line line);

 private:
  using Slot = std::uint32_t;

  struct Place {
    Slot slot = 0;
    Reuse::State state = Reuse::State::unseen;

    [[nodiscard]] bool has_slot() const {
      return state == Reuse::State::held || state == Reuse::State::stale;
    }
  };

  [[nodiscard]] std::uint32_t taken_after(Slot slot) const;
  Slot take();
  void release(Slot slot);
  void count(std::size_t word, std::int32_t change);
  void close_gaps();

  LineMap<Place> places_;
  std::vector<Slot> holes_;  // a heap of the slots that erased lines left, newest on top
  std::vector<std::uint64_t> words_;
  std::vector<std::uint32_t> tree_;  // Fenwick's, over the words before the one being filled
  Slot next_ = 0;
  std::uint32_t taken_ = 0;
};

}  // namespace heapline::sim
