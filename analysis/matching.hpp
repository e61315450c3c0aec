#pragma once

#include "analysis/assessment.hpp"

// Pairs the scenarios of two runs by their parameters.
namespace heapline {

inline constexpr std::size_t most_compared_pairs = 100'000;

using NamedValues = std::vector<std::pair<std::string, std::string>>;

struct MatchingRules {
  NamedValues renamed{};  // an imported run's parameter, and the key it stands for
  NamedValues where{};    // an entry that has the key must have the value
  Texts ignored{};        // keys that need not be equal
};

struct Side {
  std::string name;
  Assessment assessment;
};

struct Entry {
  const AssessedScenario* scenario;
  Parameters params;                        // as texts
  std::map<std::string, std::string> keys;  // the same, spelt plainly
  std::size_t partners = 0;
};

struct Matching {
  std::vector<Entry> a, b;  // those that meet the rules
  std::vector<std::pair<Entry*, Entry*>> pairs;
  std::string ambiguity;  // the keys that would settle which is meant, if an entry has several
};

// Throws an InputError if nothing matches, or too much.
Matching match_entries(const Side& a, const Side& b, const MatchingRules& rules);

Parameters params_of_both(const Entry& a, const Entry& b);

}  // namespace heapline
