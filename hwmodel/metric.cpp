#include "hwmodel/metric.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <stdexcept>

namespace heapline {
namespace {

std::deque<MetricSpec>& metric_specs() {
#define HEAPLINE_SPEC(name, words, kind, ...) {#name, words, MetricKind::kind, __VA_ARGS__},
  static std::deque<MetricSpec> specs{HEAPLINE_METRICS(HEAPLINE_SPEC)};
#undef HEAPLINE_SPEC
  return specs;
}

}  // namespace

const MetricSpec& spec_of(Metric metric) {
  return metric_specs().at(static_cast<std::size_t>(metric));
}

std::string_view name_of(Metric metric) { return spec_of(metric).name; }

const Words& metric_names() {
#define HEAPLINE_NAME(name, ...) #name,
  static const Words names{HEAPLINE_METRICS(HEAPLINE_NAME)};
#undef HEAPLINE_NAME
  return names;
}

Metric stored_metric(std::string_view name) {
  std::deque<MetricSpec>& specs = metric_specs();
  const auto number = std::ranges::find(specs, name, &MetricSpec::name) - specs.begin();
  if (number > std::numeric_limits<std::uint8_t>::max())
    throw std::length_error("it has too many kinds of metric");
  if (number == std::ssize(specs))
    specs.push_back({std::string(name), std::string(name), MetricKind::event, 0.03, false, {}});
  return static_cast<Metric>(number);
}

}  // namespace heapline
