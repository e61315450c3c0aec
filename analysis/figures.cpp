#include "analysis/figures.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/wording.hpp"

namespace heapline {

double Figures::best(Metric metric) const {
  if (predicted.contains(metric)) return predicted.at(metric);
  return measured.contains(metric) ? measured.at(metric).value : 0;
}

bool Figures::is_near_zero(Metric metric) const {
  const MetricSpec& spec = spec_of(metric);
  if (spec.kind == MetricKind::time) return false;
  return std::abs(wording::value_of(predicted, metric)) < spec.floor &&
         (!measured.contains(metric) || std::abs(measured.at(metric).value) < spec.floor);
}

bool Figures::is_zero(Metric metric) const {
  return std::abs(wording::value_of(predicted, metric)) < wording::negligible &&
         (!measured.contains(metric) || is_near_zero(metric)) &&
         wording::found_in(verdicts, metric) != Verdict::differs &&
         !is_real(wording::found_in(effects, metric).value_or(Effect::negligible));
}

double Figures::gap_in(Metric metric) const {
  return std::abs(predicted.at(metric) - measured.at(metric).value) /
         std::max(tolerances.at(metric), wording::negligible);
}

Metric Figures::as_measured(Metric metric) const {
  if (measured.contains(metric)) return metric;
  const auto stand_in = std::ranges::find(
      measured, metric, [](const auto& entry) { return spec_of(entry.first).stands_in_for; });
  return stand_in == measured.end() ? metric : stand_in->first;
}

std::vector<Metric> Figures::shown_metrics() const {
  std::set<Metric> shown;
  for (const auto& entry : measured) shown.insert(entry.first);
  for (const auto& [metric, value] : predicted) {
    const MetricSpec& spec = spec_of(metric);
    if (!spec.is_headline) continue;
    const Metric twin = as_measured(metric);
    if (twin == metric || std::abs(value - wording::value_of(predicted, twin)) >= spec.floor)
      shown.insert(metric);
  }
  std::vector<Metric> metrics(shown.begin(), shown.end());
  std::ranges::stable_sort(metrics, {},
                           [](Metric own) { return spec_of(own).stands_in_for.value_or(own); });
  return metrics;
}

Figures figures_of(const Observed& observed) {
  Figures figures;
  figures.predicted = observed.predicted;
  for (const auto& [metric, observation] : observed.measured)
    figures.measured[metric] = {observation.interval(), observation.source, observation.caveat};
  return figures;
}

void add_verdicts(Figures& figures, const Figures& whole, const std::vector<Metric>& metrics) {
  for (const Metric metric : metrics) {
    if (!figures.predicted.contains(metric) || !figures.measured.contains(metric)) continue;
    const Measured& measured = figures.measured.at(metric);
    const double tolerance = figures.tolerances[metric] =
        tolerance_of(measured, spec_of(metric).kind == MetricKind::time ? 0 : whole.accesses());
    figures.verdicts[metric] = judge(figures.predicted.at(metric), measured, tolerance);
  }
}

Figures difference_of(const Figures& own, const Figures& baseline, bool with_measurements) {
  Figures change;
  for (const auto& [metric, value] : own.predicted) {
    const std::optional<double> base = wording::found_in(baseline.predicted, metric);
    if (!base) continue;
    change.predicted[metric] = value - *base;
    if (*base >= wording::negligible) change.predicted_shares[metric] = value / *base - 1;
  }
  if (!with_measurements) return change;
  std::vector<Metric> judged;
  for (const auto& [metric, value] : own.measured) {
    const std::optional<Measured> base = wording::found_in(baseline.measured, metric);
    if (!base || base->source != value.source) continue;
    const MetricSpec& spec = spec_of(metric);
    const bool is_time = spec.kind == MetricKind::time;
    change.measured[metric] = {value - *base, value.source};
    change.effects[metric] = effect_of(value - *base, spec.floor * (is_time ? base->value : 1));
    // A share of a count that is mostly noise would be noise too.
    if (base->value >= (is_time ? wording::negligible : spec.floor))
      change.measured_shares[metric] = value.value / base->value - 1;
    if (own.verdicts.contains(metric) && baseline.verdicts.contains(metric))
      judged.push_back(metric);
  }
  add_verdicts(change, own, judged);
  return change;
}

}  // namespace heapline
