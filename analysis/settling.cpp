#include "analysis/settling.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/verdict.hpp"

namespace heapline {
namespace {

// Looking after every sample gives chance many tries, so a sign must be far clearer than 95%.
constexpr double reaches_that_settle_a_sign = 1.7;
constexpr double time_reach = 0.03;          // as a share of the baseline's time
constexpr double large_change_reach = 0.01;  // as a share of the change
constexpr double figure_reach = 0.03, least_figure_reach = 0.015;

bool is_waited_for(Metric metric) {
  return spec_of(spec_of(metric).stands_in_for.value_or(metric)).is_headline;
}

// More samples don't lessen a source's doubt, so that plays no part.
bool are_settled(const PairedFigures& figures) {
  return std::ranges::all_of(figures, [](const auto& entry) {
    const auto& [metric, paired] = entry;
    const Interval difference = signed_interval_of(paired.samples, 0);
    const double size = std::abs(difference.value), reach = difference.high - difference.value;
    const double floor = floor_of(metric, paired.reference);
    const double wanted = metric == Metric::ns ? time_reach * paired.reference : floor;
    return !is_waited_for(metric) ||
           (reach <= std::max(wanted, large_change_reach * size) &&
            (size + reach + paired.doubt <= floor || size >= reaches_that_settle_a_sign * reach));
  });
}

bool are_precise(const Observed& figures) {
  return std::ranges::all_of(figures.measured, [](const auto& entry) {
    const Interval figure = signed_interval_of(entry.second.samples, 0);
    return !is_waited_for(entry.first) ||
           figure.high - figure.value <= std::max(figure_reach * figure.value, least_figure_reach);
  });
}

}  // namespace

bool is_settled(const ScenarioRecord& record) {
  const auto part_is_settled = [&](Part part) {
    const Observations& own = record.parts[part];
    return own.paired.empty() ? are_precise(own.total) : are_settled(own.paired);
  };
  return std::ranges::all_of(operation_parts, part_is_settled) &&
         std::ranges::all_of(record.asides, are_settled, &Aside::paired);
}

}  // namespace heapline
