#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "hwmodel/metric_table.hpp"
#include "support/spelling.hpp"

namespace heapline {

// What both arms count, per operation.
enum class Metric : std::uint8_t {
#define HEAPLINE_ENUMERATOR(name, ...) name,
  HEAPLINE_METRICS(HEAPLINE_ENUMERATOR)
#undef HEAPLINE_ENUMERATOR
};

enum class MetricKind : std::uint8_t { code, miss, event, time };

// A row of metric_table.hpp.
struct MetricSpec {
  std::string name, words;
  MetricKind kind;
  double floor;
  bool is_headline;
  std::optional<Metric> stands_in_for;
};

// The predicted time, and its parts.
inline constexpr std::initializer_list<Metric> time_metrics{
    Metric::ns, Metric::instruction_ns, Metric::cache_ns, Metric::tlb_ns, Metric::fence_ns};

const MetricSpec& spec_of(Metric metric);
std::string_view name_of(Metric metric);
// Of the table, in its order.
const Words& metric_names();
// A name that the table lacks, as a later release may have stored, gets a row of its own.
Metric stored_metric(std::string_view name);

using MetricValues = std::map<Metric, double>;

// Why each missing metric could not be had.
using Absences = std::map<Metric, std::string>;

}  // namespace heapline
