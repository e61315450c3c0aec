#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "record/observation.hpp"

// How sentences and tables put figures.
namespace heapline::wording {

// Rounds to 0.00.
inline constexpr double negligible = 0.005;

std::string amount(double value);                      // "0.54", "312"
std::string signed_amount(double value);               // "+0.54"
std::string percent(double share);                     // "47%", "2.5%"
std::string signed_percent(double share);              // "+47%", or "25x" for a large one
std::string in_brackets(std::optional<double> share);  // " (+47%)", or nothing

// "0.54 more L1 misses (+13%)", "1.20 ns less time"
std::string more_or_fewer(double difference, Metric metric, std::optional<double> share = {});
// "L1 misses", "time"
std::string_view subject_of(Metric metric);
// "first calls"; nothing for the mutator, which goes without saying.
std::string_view words_for(Part part);

std::string counted(std::size_t count, std::string_view thing);  // "1 scenario", "2 scenarios"
std::string listed(const std::vector<std::string>& phrases);     // "a, b and c"

template <class Value>
std::optional<Value> found_in(const std::map<Metric, Value>& values, Metric metric) {
  const auto found = values.find(metric);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

// A site that a part lacks has no misses.
inline double value_of(const MetricValues& values, Metric metric) {
  return found_in(values, metric).value_or(0);
}

}  // namespace heapline::wording
