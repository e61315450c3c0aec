#include "analysis/figures.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/wording.hpp"

namespace heapline {
namespace {

void add_measured(Figures& change, Metric metric, const Measured& difference, double reference,
                  bool is_judged) {
  const double floor = floor_of(metric, reference);
  change.measured[metric] = difference;
  change.effects[metric] = effect_of(difference, floor);
  // A share of a count that is mostly noise would be noise too.
  if (reference >= std::max(floor, wording::negligible))
    change.measured_shares[metric] = difference.value / reference;
  if (!is_judged || !change.predicted.contains(metric)) return;
  change.tolerances[metric] = tolerance_of(difference, tolerance_of_a_difference, floor);
  change.verdicts[metric] = judge(change.predicted[metric], difference, change.tolerances[metric]);
}

}  // namespace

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
         !depends_on_form.contains(metric) &&
         !is_real(wording::found_in(effects, metric).value_or(Effect::negligible));
}

double Figures::gap_in(Metric metric) const {
  return std::abs(predicted.at(metric) - measured.at(metric).value) /
         std::max(tolerances.at(metric), wording::negligible);
}

std::string Figures::answer_for(Metric metric) const {
  const Effect effect = effects.at(metric);
  if (depends_on_form.contains(metric)) return "depends on form";
  return std::string(is_real(effect) ? "yes, " : "").append(name_of(effect));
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

void add_verdicts(Figures& figures, const std::vector<Metric>& metrics) {
  for (const Metric metric : metrics) {
    if (!figures.predicted.contains(metric) || !figures.measured.contains(metric)) continue;
    const Measured& measured = figures.measured.at(metric);
    const double tolerance = figures.tolerances[metric] =
        tolerance_of(measured, usual_tolerance, floor_of(metric, measured.value));
    figures.verdicts[metric] = judge(figures.predicted.at(metric), measured, tolerance);
  }
}

void add_ranges(Figures& figures, const Movements& own, const Movements& baseline) {
  const auto less = [](ByDraw movements, const ByDraw& others) {
    for (const auto& [metric, subtracted] : others) {
      movements[metric].resize(subtracted.size());
      std::ranges::transform(movements[metric], subtracted, movements[metric].begin(),
                             std::minus{});
    }
    return movements;
  };
  const ByDraw by_draw = less(own.by_draw, baseline.by_draw);
  const sim::Swings swings = less(own.swings, baseline.swings);
  for (const auto& [metric, value] : figures.predicted) {
    Span range{value, value};
    if (by_draw.contains(metric)) {
      const auto [down, up] = std::ranges::minmax(by_draw.at(metric));
      range = {value + std::min(down, 0.0), value + std::max(up, 0.0)};
      if (up - down >= wording::negligible) figures.placement_ranges[metric] = range;
    }
    const double reach = swings.contains(metric) ? sim::reach_of(swings.at(metric)) : 0;
    range = {range.low - reach, range.high + reach};
    if (range.high - range.low >= wording::negligible) figures.predicted_ranges[metric] = range;
  }
}

Figures predicted_difference(const MetricValues& own, const MetricValues& reference) {
  Figures change;
  for (const auto& [metric, value] : own) {
    const std::optional<double> base = wording::found_in(reference, metric);
    if (!base) continue;
    change.predicted[metric] = value - *base;
    if (*base >= wording::negligible) change.predicted_shares[metric] = value / *base - 1;
  }
  return change;
}

void add_difference(Figures& change, Metric metric, const Paired& paired, bool is_judged) {
  add_measured(change, metric, {paired.interval(), paired.source}, paired.reference, is_judged);
  if (paired.best_form.empty()) return;
  const Interval best = signed_interval_of(paired.best_form, 0);
  const Interval worst = signed_interval_of(paired.worst_form, 0);
  const double floor = floor_of(metric, paired.reference);
  if (best.high >= 0 || worst.low <= 0 || std::min(-best.value, worst.value) < floor) return;
  change.depends_on_form[metric] = {best.value, worst.value};
  if (is_real(change.effects[metric])) change.effects[metric] = Effect::unsettled;
}

Figures difference_of(const Figures& own, const Figures& baseline, const PairedFigures& paired,
                      bool with_measurements) {
  Figures change = predicted_difference(own.predicted, baseline.predicted);
  if (!with_measurements) return change;
  for (const auto& [metric, value] : own.measured) {
    const std::optional<Measured> base = wording::found_in(baseline.measured, metric);
    if (!base) continue;
    const bool is_judged = own.verdicts.contains(metric) && baseline.verdicts.contains(metric);
    if (paired.contains(metric)) {
      add_difference(change, metric, paired.at(metric), is_judged);
    } else if (base->source == value.source) {
      add_measured(change, metric, {value - *base, value.source}, base->value, is_judged);
    }
  }
  return change;
}

}  // namespace heapline
