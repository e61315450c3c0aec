#include "analysis/matching.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "support/text.hpp"

namespace heapline {
namespace {

// index_bits is indexBits.
std::string plain_key(std::string_view key) {
  std::string plain = lower_case(key);
  std::erase_if(plain, [](char c) { return c == '_' || c == '-'; });
  return plain;
}

// 4096 is 4096.0 and 4KiB.
std::string plain_value(std::string_view value) {
  double number = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  if (error != std::errc{} || mentions(value, ",")) return plain_key(value);
  try {
    if (end != value.end()) number = static_cast<double>(parse_size(value, {}).count());
    return fmt::to_string(number);
  } catch (const InputError&) {
    return plain_key(value);
  }
}

// A benchmark may be named without its package or class, as JMH's own table does.
bool is_value_meant(std::string_view key, const std::string& value, const std::string& given) {
  return value == given || (key == "benchmark" && value.ends_with('.' + given));
}

using Keyed = std::map<std::string, std::string>;  // plain keys and values

std::vector<Entry> candidates_in(const Side& side, const MatchingRules& rules,
                                 std::set<std::string>& known_keys) {
  const bool is_imported = side.assessment.run->is_imported();
  std::vector<Entry> candidates;
  for (const AssessedScenario& own : side.assessment.scenarios) {
    Parameters params;
    Keyed keys;
    const auto add = [&](std::string key, const std::string& value) {
      known_keys.insert(key);
      const auto renamed = std::ranges::find(
          rules.renamed, plain_key(key), [](const auto& names) { return plain_key(names.first); });
      if (is_imported && renamed != rules.renamed.end()) known_keys.insert(key = renamed->second);
      params.set(key, value);
      keys[plain_key(key)] = plain_value(value);
    };
    if (!is_imported) add("kernel", std::string(own.scenario().kernel->name));
    for (const auto& [key, value] : own.scenario().parameters) add(key, to_text(value));
    const auto holds = [&](const auto& condition) {
      const auto held = keys.find(plain_key(condition.first));
      return held == keys.end() ||
             is_value_meant(held->first, held->second, plain_value(condition.second));
    };
    if (!std::ranges::all_of(rules.where, holds)) continue;
    for (const std::string& key : rules.ignored) keys.erase(plain_key(key));
    candidates.push_back({&own, std::move(params), std::move(keys)});
  }
  if (candidates.empty()) {
    throw InputError(
        {side.name},
        rules.where.empty() ? "has nothing to compare" : "has nothing that meets every --where",
        "see its parameters with `heapline counters` or `heapline report`");
  }
  return candidates;
}

void check_keys_are_known(const MatchingRules& rules, const std::set<std::string>& known) {
  const auto check = [&](const std::string& key, const char* flag) {
    if (std::ranges::count(known, plain_key(key), plain_key) == 0)
      index_of_word(key, Words(known.begin(), known.end()), "key", {flag});
  };
  for (const auto& [key, other] : rules.renamed) check(key, "--rename");
  for (const auto& [key, value] : rules.where) check(key, "--where");
  for (const std::string& key : rules.ignored) check(key, "--ignore");
}

bool agree_on_shared_keys(const Keyed& a, const Keyed& b) {
  return std::ranges::all_of(a, [&](const auto& own) {
    const auto other = b.find(own.first);
    return other == b.end() || is_value_meant(own.first, own.second, other->second) ||
           is_value_meant(own.first, other->second, own.second);
  });
}

using Match = std::pair<Entry*, Entry*>;

// Sorted into buckets by the keys that every entry has, so that few pairs need to be tried.
std::vector<Match> matches_between(std::vector<Entry>& a, std::vector<Entry>& b) {
  Keyed everywhere = a.front().keys;
  everywhere.erase("benchmark");
  for (const auto* side : {&a, &b}) {
    for (const Entry& candidate : *side) {
      std::erase_if(everywhere,
                    [&](const auto& entry) { return !candidate.keys.contains(entry.first); });
    }
  }
  const auto bucket_of = [&](const Entry& candidate) {
    std::string bucket;
    for (const auto& [key, value] : everywhere) bucket += candidate.keys.at(key) + '\0';
    return bucket;
  };
  std::map<std::string, std::vector<Entry*>> buckets;
  for (Entry& candidate : b) buckets[bucket_of(candidate)].push_back(&candidate);

  std::vector<Match> matches;
  std::size_t tried = 0;
  for (Entry& own : a) {
    for (Entry* other : buckets[bucket_of(own)]) {
      if (agree_on_shared_keys(own.keys, other->keys)) matches.emplace_back(&own, other);
      if (matches.size() > most_compared_pairs || ++tried > 500 * most_compared_pairs) {
        throw InputError(
            {"compare"},
            fmt::format("there are more than the limit of {} pairs", most_compared_pairs),
            "choose some with --where KEY=VALUE");
      }
    }
  }
  for (const auto& [own, other] : matches) {
    ++own->partners;
    ++other->partners;
  }
  return matches;
}

// The keys in which the partners of the first entry that has several differ.
std::string ambiguity_in(const std::vector<Match>& matches, Entry* Match::* own,
                         Entry* Match::* other) {
  const auto first =
      std::ranges::find_if(matches, [&](const Match& match) { return (match.*own)->partners > 1; });
  if (first == matches.end()) return "";
  std::vector<const Parameters*> partners;
  for (const Match& match : matches) {
    if (match.*own == (*first).*own) partners.push_back(&(match.*other)->params);
  }
  const std::vector<std::string> keys = varying_keys(partners);
  return keys.empty() ? "nothing" : printable(fmt::to_string(fmt::join(keys, ", ")));
}

// A key and its value as the entry has them.
std::optional<std::pair<std::string, std::string>> spelt_in(const Entry& entry,
                                                            const std::string& key) {
  for (const auto& [own, value] : entry.params) {
    if (plain_key(own) == plain_key(key)) return std::pair(own, to_text(value));
  }
  return std::nullopt;
}

[[noreturn]] void refuse_unmatched(const Entry& a, const std::vector<Entry>& b,
                                   const std::string& names) {
  const auto differences = [&](const Entry& other) {
    std::vector<std::string> texts;
    for (const auto& [key, value] : a.params) {
      const auto theirs = spelt_in(other, key);
      if (theirs && a.keys.contains(plain_key(key)) &&
          plain_value(theirs->second) != plain_value(to_text(value)))
        texts.push_back(fmt::format("{} ({} against {})", key, to_text(value), theirs->second));
    }
    return texts;
  };
  const auto nearest = std::ranges::min_element(
      b, {}, [&](const Entry& other) { return differences(other).size(); });
  throw InputError(
      {names},
      printable(fmt::format("no parameters match: the first entry and its nearest differ in {}",
                            fmt::join(differences(*nearest), ", "))),
      "to compare across a key, add --ignore KEY");
}

}  // namespace

Parameters params_of_both(const Entry& a, const Entry& b) {
  Parameters both = a.params;
  for (const auto& [key, value] : b.params) {
    const auto [own_key, own_value] = spelt_in(a, key).value_or(std::pair(key, to_text(value)));
    const bool is_same = plain_value(own_value) == plain_value(to_text(value));
    both.set(own_key, is_same ? own_value : own_value + " | " + to_text(value));
  }
  return both;
}

Matching match_entries(const Side& a, const Side& b, const MatchingRules& rules) {
  const std::string names = fmt::format("{} and {}", a.name, b.name);
  std::set<std::string> known_keys{std::string(machine_key)};
  Matching matching{
      candidates_in(a, rules, known_keys), candidates_in(b, rules, known_keys), {}, {}};
  check_keys_are_known(rules, known_keys);
  const std::vector<Match>& matches = matching.pairs = matches_between(matching.a, matching.b);
  if (matches.empty()) refuse_unmatched(matching.a.front(), matching.b, names);

  const std::string among_b = ambiguity_in(matches, &Match::first, &Match::second);
  const std::string among_a = ambiguity_in(matches, &Match::second, &Match::first);
  if (!among_a.empty() && !among_b.empty()) {
    throw InputError(
        {names},
        fmt::format("can't be matched: entries of the first differ in {}, and of the second in {}",
                    among_a, among_b),
        "say which parameters are the same with --rename THEIRS=OURS, or choose with --where "
        "KEY=VALUE");
  }
  matching.ambiguity = among_a + among_b;
  return matching;
}

}  // namespace heapline
