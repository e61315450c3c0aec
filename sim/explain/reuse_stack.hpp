#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/caches/line_map.hpp"
#include "sim/caches/rows.hpp"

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
// slot in a row and frees the line's last one, so a distance is a count of slots not yet freed.
class ReuseStack {
 public:
  ReuseStack();

  Reuse touch(Line line);
  // The same, where the distance is of no use.
  void use(Line line) { make_newest(place_of(line)); }
  [[gnu::always_inline]] void expect(Line line) { places_.prefetch(line); }
  void make_stale(Line line);
  void erase(Line line);

 private:
  using Slot = std::uint32_t;
  static constexpr unsigned slot_bits = 30;
  static constexpr Slot last_slot = (1U << slot_bits) - 1;

  struct Node {
    Lanes freed_after{};
  };

  struct Place {
    Slot slot : slot_bits;
    Reuse::State state : 2;  // unseen at first

    [[nodiscard]] bool has_slot() const {
      return state == Reuse::State::held || state == Reuse::State::stale;
    }
  };

  Place& place_of(Line line);
  void make_newest(Place& place);
  [[nodiscard]] std::uint32_t taken_after(Slot slot) const;
  void release(Slot slot);
  void count_freed(std::size_t word, std::uint32_t slots);
  void make_room(std::size_t slots);
  void close_gaps();

  LineMap<Place> places_;
  std::vector<Slot> holes_;  // a heap of the slots that erased lines left, newest on top
  // A bit for each freed slot, and a tree over the words before the one in use, leaves first. Each
  // node has eight children, and holds for each how many slots were freed in the later ones.
  std::vector<std::uint64_t> freed_;
  LargeVector<Node> nodes_;
  std::vector<std::size_t> level_starts_;
  Slot next_ = 0, end_ = 0;
  std::optional<Line> newest_;  // if nothing has happened since it was touched
};

}  // namespace heapline::sim
