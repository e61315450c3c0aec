#include "driver/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <tuple>

namespace heapline {
namespace {

// 0 if it is no number.
std::size_t number_in(std::string_view text) {
  std::size_t number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  return parsed.ptr == text.data() + text.size() ? number : 0;
}

}  // namespace

Shard parse_shard(std::string_view text) {
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    const Shard shard{number_in(text.substr(0, slash)), number_in(text.substr(slash + 1))};
    if (shard.number >= 1 && shard.number <= shard.count && shard.count <= most_scenarios)
      return shard;
  }
  throw InputError(
      {fmt::format("--shard {}", text)}, "is no shard",
      fmt::format("write it like 2/8: shards count from 1/N to N/N, and N is at most {}",
                  most_scenarios));
}

void keep_shard(Run& run, Shard shard) {
  // Groups are dealt out in turn, since neighbours in a sweep cost about the same.
  std::map<std::string, std::size_t> groups, heaps;
  const auto number_among = [](auto& known, std::string text) {
    return known.emplace(std::move(text), known.size()).first->second;
  };
  std::vector<std::tuple<std::size_t, std::size_t, std::size_t, std::size_t>> order;
  for (const ScenarioRecord& record : run.scenarios) {
    const std::size_t group = number_among(
        groups, identity_of(record.scenario, {machine_key, run.provenance.baseline.key}));
    order.emplace_back(group % shard.count, group,
                       number_among(heaps, identity_of(record.scenario, {machine_key})),
                       order.size());
  }
  std::ranges::sort(order);
  const auto end_of = [&](std::size_t number) {
    return (order.size() * number + shard.count - 1) / shard.count;
  };
  std::vector<std::size_t>& positions = run.positions.emplace();
  for (std::size_t i = end_of(shard.number - 1); i < end_of(shard.number); ++i)
    positions.push_back(std::get<3>(order[i]));
  std::ranges::sort(positions);

  std::vector<ScenarioRecord> kept;
  kept.reserve(positions.size());
  for (const std::size_t position : positions) kept.push_back(std::move(run.scenarios[position]));
  run.scenarios = std::move(kept);
  run.provenance.shard = shard;
}

}  // namespace heapline
