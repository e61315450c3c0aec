#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/verdict.hpp"
#include "record/observation.hpp"

namespace heapline {

struct Measured : Interval {
  std::string source;
  std::string caveat{};
};

// Both arms' figures for one thing, or for a difference between two, in one operation.
struct Figures {
  MetricValues predicted;
  std::map<Metric, Measured> measured;
  std::map<Metric, Verdict> verdicts;
  MetricValues tolerances;  // behind the verdicts
  // Only of a difference. A share is of the baseline's figure, where that is not 0.
  std::map<Metric, Effect> effects;
  MetricValues predicted_shares, measured_shares;

  [[nodiscard]] bool empty() const { return predicted.empty() && measured.empty(); }
  // The prediction, or else the measurement; 0 if there is neither.
  [[nodiscard]] double best(Metric metric) const;
  [[nodiscard]] double accesses() const { return best(Metric::loads) + best(Metric::stores); }
  // Whether both arms put it below the metric's floor, so that their agreeing says little.
  [[nodiscard]] bool is_near_zero(Metric metric) const;
  // Whether neither arm has anything to say of it, so that it is shown only on request.
  [[nodiscard]] bool is_zero(Metric metric) const;
  // How many tolerances apart the arms are. It has a verdict.
  [[nodiscard]] double gap_in(Metric metric) const;
  // The headlines, and all that was measured. Where counters gave a stand-in, that takes its
  // headline's place, unless the model tells the two apart.
  [[nodiscard]] std::vector<Metric> shown_metrics() const;
  // The metric itself, unless only its stand-in was measured.
  [[nodiscard]] Metric as_measured(Metric metric) const;
};

// Of one part of a scenario.
struct Breakdown {
  Figures total, minus_baseline;
  std::map<std::string, Figures> sites;
};

Figures figures_of(const Observed& observed);

// Gives verdicts on the `metrics` that both arms have. A count's tolerance goes by the accesses in
// `whole`.
void add_verdicts(Figures& figures, const Figures& whole, const std::vector<Metric>& metrics);

// With verdicts where both have one. Measurements are taken only `with_measurements`.
Figures difference_of(const Figures& own, const Figures& baseline, bool with_measurements);

}  // namespace heapline
