#include "sim/explain/reuse_stack.hpp"

#include <algorithm>
#include <bit>

namespace heapline::sim {
namespace {

constexpr std::uint32_t word_bits = 64;
constexpr std::size_t fewest_words = 256;
constexpr std::size_t slots_per_line = 8;

}  // namespace

ReuseStack::ReuseStack() : words_(fewest_words), tree_(fewest_words + 1) {}

Reuse ReuseStack::touch(Line line) {
  if (next_ == words_.size() * word_bits) close_gaps();
  Place& place = places_[line];
  const Reuse reuse{place.state, place.state == Reuse::State::unseen ? 0 : taken_after(place.slot)};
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
  place = {take(), Reuse::State::held};
  return reuse;
}

void ReuseStack::make_stale(Line line) {
  Place* const place = places_.find(line);
  if (place != nullptr && place->has_slot()) place->state = Reuse::State::stale;
}

void ReuseStack::erase(Line line) {
  Place* const place = places_.find(line);
  if (place == nullptr || !place->has_slot()) return;
  place->state = Reuse::State::erased;
  holes_.push_back(place->slot);
  std::ranges::push_heap(holes_);
}

std::uint32_t ReuseStack::taken_after(Slot slot) const {
  const std::size_t word = slot / word_bits;
  std::uint32_t after = std::popcount(words_[word] >> slot % word_bits >> 1);
  if (word == next_ / word_bits) return after;
  after += taken_;
  for (std::size_t node = word + 1; node > 0; node &= node - 1) after -= tree_[node];
  return after;
}

ReuseStack::Slot ReuseStack::take() {
  const std::size_t word = next_ / word_bits;
  words_[word] |= std::uint64_t{1} << next_ % word_bits;
  ++taken_;
  if ((next_ + 1) % word_bits == 0) count(word, std::popcount(words_[word]));
  return next_++;
}

void ReuseStack::release(Slot slot) {
  const std::size_t word = slot / word_bits;
  words_[word] &= ~(std::uint64_t{1} << slot % word_bits);
  --taken_;
  if (word != next_ / word_bits) count(word, -1);
}

void ReuseStack::count(std::size_t word, std::int32_t change) {
  for (std::size_t node = word + 1; node < tree_.size(); node += node & -node) {
    tree_[node] += change;
  }
}

void ReuseStack::close_gaps() {
  const std::uint32_t kept = taken_;
  // An erased line keeps its place in the order, though its slot may have been released.
  const auto renumber = [&](Slot& slot) { slot = std::max(kept - taken_after(slot), 1U) - 1; };
  places_.for_each([&](Line, Place& place) { renumber(place.slot); });
  std::ranges::for_each(holes_, renumber);

  constexpr std::size_t most_words = ~Slot{0} / word_bits;
  words_.assign(std::clamp(places_.size() * slots_per_line / word_bits, fewest_words, most_words),
                0);
  tree_.assign(words_.size() + 1, 0);
  next_ = taken_ = 0;
  while (taken_ < kept) take();
}

}  // namespace heapline::sim
