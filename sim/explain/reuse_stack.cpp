#include "sim/explain/reuse_stack.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace heapline::sim {
namespace {

constexpr std::uint32_t word_bits = 64;
constexpr std::size_t fewest_words = 64, children = 8;
constexpr std::size_t slots_per_line = 4;

}  // namespace

ReuseStack::ReuseStack() { make_room(0); }

ReuseStack::Place& ReuseStack::place_of(Line line) {
  if (next_ == end_) close_gaps();
  newest_ = line;
  return places_[line];
}

Reuse ReuseStack::touch(Line line) {
  if (newest_ == line) return {Reuse::State::held, 0};
  Place& place = place_of(line);
  const Reuse reuse{place.state, place.state == Reuse::State::unseen ? 0 : taken_after(place.slot)};
  make_newest(place);
  return reuse;
}

void ReuseStack::make_newest(Place& place) {
  if (!holes_.empty() && (!place.has_slot() || holes_.front() > place.slot)) {
    // Caches that miss fill the hole and evict nothing. Those that hit still have a free way, so
    // the hole sinks to where the line was (Thompson and Smith, 1989).
    std::ranges::pop_heap(holes_);
    release(holes_.back());
    holes_.pop_back();
    if (place.has_slot()) {
      holes_.push_back(place.slot);
      std::ranges::push_heap(holes_);
    }
  } else if (place.has_slot()) {
    release(place.slot);
  }
  place = Place{next_++ & last_slot, Reuse::State::held};
  if (next_ % word_bits == 0)
    count_freed(place.slot / word_bits, std::popcount(freed_[place.slot / word_bits]));
}

void ReuseStack::make_stale(Line line) {
  newest_.reset();
  Place* const place = places_.find(line);
  if (place != nullptr && place->has_slot()) place->state = Reuse::State::stale;
}

void ReuseStack::erase(Line line) {
  newest_.reset();
  Place* const place = places_.find(line);
  if (place == nullptr || !place->has_slot()) return;
  place->state = Reuse::State::erased;
  holes_.push_back(place->slot);
  std::ranges::push_heap(holes_);
}

std::uint32_t ReuseStack::taken_after(Slot slot) const {
  std::size_t child = slot / word_bits;
  std::uint32_t freed = std::popcount(freed_[child] >> slot % word_bits >> 1);
  if (child == next_ / word_bits) return next_ - 1 - slot - freed;
  freed += std::popcount(freed_[next_ / word_bits]);
  for (const std::size_t start : level_starts_) {
    freed += nodes_[start + child / children].freed_after[child % children];
    child /= children;
  }
  return next_ - 1 - slot - freed;
}

void ReuseStack::release(Slot slot) {
  freed_[slot / word_bits] |= std::uint64_t{1} << slot % word_bits;
  if (slot / word_bits != next_ / word_bits) count_freed(slot / word_bits, 1);
}

void ReuseStack::count_freed(std::size_t word, std::uint32_t slots) {
  static constexpr auto all_then_none = [] {
    std::array<std::uint32_t, 2 * children> lanes{};
    std::fill_n(lanes.begin(), children, ~0U);
    return lanes;
  }();
  for (std::size_t child = word; const std::size_t start : level_starts_) {
    Lanes earlier;
    std::memcpy(&earlier, &all_then_none[children - child % children], sizeof earlier);
    child /= children;
    nodes_[start + child].freed_after += earlier & slots;
  }
}

void ReuseStack::make_room(std::size_t slots) {
  freed_.assign(std::clamp<std::size_t>(slots / word_bits, fewest_words, last_slot / word_bits), 0);
  end_ = static_cast<Slot>(freed_.size() * word_bits);
  level_starts_.clear();
  std::size_t nodes = 0;
  for (std::size_t below = freed_.size(); below > 1; nodes += below) {
    level_starts_.push_back(nodes);
    below = (below + children - 1) / children;
  }
  nodes_.assign(nodes, {});
}

[[gnu::noinline]] void ReuseStack::close_gaps() {
  std::vector<Slot> taken_before(freed_.size() + 1);
  for (std::size_t word = 0; word < freed_.size(); ++word)
    taken_before[word + 1] = taken_before[word] + std::popcount(~freed_[word]);
  // An erased line keeps its place in the order, though its slot may have been released.
  const auto renumber = [&](Slot slot) {
    const std::uint64_t up_to_it = ~freed_[slot / word_bits] << (word_bits - 1 - slot % word_bits);
    return std::max(taken_before[slot / word_bits] + std::popcount(up_to_it), 1U) - 1;
  };
  places_.for_each([&](Line, Place& place) { place.slot = renumber(place.slot) & last_slot; });
  std::ranges::transform(holes_, holes_.begin(), renumber);
  next_ = taken_before.back();
  make_room(places_.size() * slots_per_line);
}

}  // namespace heapline::sim
