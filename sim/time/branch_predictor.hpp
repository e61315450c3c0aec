#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace heapline::sim {

// A small TAGE: the longest stretch of taken branches that has been seen before decides. So fixed
// patterns are learnt, and branches on random data are not.
class BranchPredictor {
 public:
  // Stands for the branches that were taken before.
  using History = std::uint64_t;

  [[nodiscard]] History history() const { return history_; }
  static History after(History history, std::uint32_t branch, bool taken) {
    return taken ? history << 2 ^ (mix(branch) >> 62) : history;
  }

  // Whether it will be taken. This learns nothing, as on a wrong path.
  bool guess(std::uint32_t branch, History history) { return choice_for(branch, history).guess(); }

  // Both learn from the outcome, and say whether they foresaw it.
  bool foresees(std::uint32_t branch, bool taken) {
    const Choice choice = choice_for(branch, history_);
    const bool foreseen = choice.guess() == taken;
    const bool right = (choice.decider.counter > 0) == taken;
    train(choice.decider, taken);
    if (choice.table > 0) train(choice.habit, taken);
    if (const std::size_t longer = choice.table + 1; !right && longer < history_masks.size()) {
      const std::uint64_t key = key_of(longer, branch, history_);
      entry(longer, key) = {key, taken ? 1 : 0, 0};
    }
    history_ = after(history_, branch, taken);
    return foreseen;
  }

  bool foresees_call(std::uint32_t target) {
    std::uint32_t& expected = next_targets_[mix(last_target_) >> (64 - index_bits)];
    last_target_ = target;
    return std::exchange(expected, target) == target;
  }

 private:
  static constexpr unsigned index_bits = 13;
  static constexpr std::array<std::uint64_t, 4> history_masks{0, 0xFF, 0xFF'FFFF, ~0ULL};

  struct Entry {
    std::uint64_t key = 0;
    int counter = 0;
    int uses = 0;
  };

  struct Choice {
    std::size_t table;
    Entry &decider, &habit;

    // A young entry is not yet trusted over the branch's plain habit.
    [[nodiscard]] bool guess() const { return (decider.uses > 1 ? decider : habit).counter > 0; }
  };

  static std::uint64_t mix(std::uint64_t value) {
    value = (value + 1) * 0x9E3779B97F4A7C15;
    return (value ^ value >> 32) * 0xBF58476D1CE4E5B9;
  }
  static void train(Entry& entry, bool taken) {
    entry.counter = std::clamp(entry.counter + (taken ? 1 : -1), -3, 4);
    entry.uses = std::min(entry.uses + 1, 2);
  }
  static std::uint64_t key_of(std::size_t table, std::uint32_t branch, History history) {
    return mix(mix(history & history_masks[table]) + branch);
  }
  Entry& entry(std::size_t table, std::uint64_t key) {
    return entries_[table << index_bits | key >> (64 - index_bits)];
  }
  Choice choice_for(std::uint32_t branch, History history) {
    Entry& habit = entry(0, key_of(0, branch, history));
    for (std::size_t table = history_masks.size() - 1; table > 0; --table) {
      const std::uint64_t key = key_of(table, branch, history);
      if (Entry& own = entry(table, key); own.key == key) return {table, own, habit};
    }
    return {0, habit, habit};
  }

  std::vector<Entry> entries_{history_masks.size() << index_bits};
  std::vector<std::uint32_t> next_targets_ = std::vector<std::uint32_t>(1U << index_bits);
  History history_ = 0;
  std::uint32_t last_target_ = 0;
};

}  // namespace heapline::sim
