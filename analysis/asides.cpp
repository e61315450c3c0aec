#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/sentences.hpp"
#include "analysis/wording.hpp"

namespace heapline {
namespace {

using wording::found_in;

constexpr std::size_t most_aside_clauses = 3;

// What the hardware shows to be real; for a metric that was not measured, what the model expects.
std::string changes_in(const Figures& figures) {
  std::multimap<double, std::string, std::greater<>> predicted, measured;
  for (const Metric metric : figures.shown_metrics()) {
    const MetricSpec& spec = spec_of(metric);
    if (spec.kind != MetricKind::miss && metric != Metric::ns) continue;
    const auto effect = found_in(figures.effects, metric);
    const auto share =
        found_in(effect ? figures.measured_shares : figures.predicted_shares, metric);
    const double value = effect ? figures.measured.at(metric).value : figures.best(metric);
    const double size = std::abs(metric == Metric::ns ? share.value_or(0) : value);
    if (effect ? !is_real(*effect) : size < spec.floor) continue;
    (effect ? measured : predicted)
        .emplace(metric == Metric::ns ? HUGE_VAL : std::abs(share.value_or(1)),
                 wording::more_or_fewer(value, metric, share));
  }
  Texts clauses;
  for (const auto& entry : measured.empty() ? predicted : measured) clauses.push_back(entry.second);
  if (clauses.empty()) return "";
  clauses.resize(std::min(clauses.size(), most_aside_clauses));
  return fmt::format("{}, {}", wording::listed(clauses),
                     measured.empty() ? "in the model" : "as measured");
}

double size_of(const Figures& figures) {
  const MetricValues& shares =
      figures.measured.empty() ? figures.predicted_shares : figures.measured_shares;
  if (changes_in(figures).empty()) return -1;
  return std::abs(found_in(shares, Metric::ns).value_or(figures.best(Metric::l1d_misses)));
}

}  // namespace

std::string_view words_for(AsideKind kind) {
  return std::array{"moving objects", "wide references alone", "with wide references"}.at(
      static_cast<std::size_t>(kind));
}

Texts aside_findings(const Assessment& all) {
  std::map<AsideKind, const AssessedScenario*> largest;
  for (const AssessedScenario& own : all.scenarios) {
    for (const auto& [kind, figures] : own.apart) {
      const AssessedScenario*& so_far = largest.emplace(kind, &own).first->second;
      if (size_of(figures) > size_of(so_far->apart.at(kind))) so_far = &own;
    }
  }
  Texts findings;
  for (const auto& [kind, own] : largest) {
    const std::string changes = changes_in(own->apart.at(kind));
    if (changes.empty()) continue;
    const Baseline& baseline = all.run->provenance.baseline;
    const std::string place = all.labels.apart_from(baseline.keys(), own->scenario());
    constexpr std::array sentences{
        "Apart from the cost of {0}{1}, moving objects into the order in which they are reached "
        "gives {3}.",
        "The wide references that {0} needs have a cost of their own: under {2}{1} they give {3}.",
        "Against {2} with compressed references, {0}{1} takes {3}."};
    findings.push_back(fmt::format(fmt::runtime(sentences.at(static_cast<std::size_t>(kind))),
                                   variant_name(own->scenario(), baseline),
                                   place.empty() ? "" : " at " + place, all.baseline_settings,
                                   changes));
  }
  return findings;
}

}  // namespace heapline
