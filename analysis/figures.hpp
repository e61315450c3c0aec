#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/verdict.hpp"
#include "record/observation.hpp"
#include "sim/swings.hpp"

namespace heapline {

struct Measured : Interval {
  std::string source;
  std::string caveat{};
};

struct Span {
  double low = 0, high = 0;
};

// Both arms' figures for one thing, or for a difference between two, in one operation.
struct Figures {
  MetricValues predicted;
  std::map<Metric, Span> placement_ranges;  // of the predictions that page placement moves
  std::map<Metric, Span> predicted_ranges;  // with that, and with the chance in a run's length
  std::map<Metric, Measured> measured;
  std::map<Metric, Verdict> verdicts;
  MetricValues tolerances;  // behind the verdicts
  // Only of a difference. A share is of the baseline's figure, where that is not 0.
  std::map<Metric, Effect> effects;
  MetricValues predicted_shares, measured_shares;
  // From the best form of the code to the worst, where those clearly differ in sign.
  std::map<Metric, Span> depends_on_form;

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
  // What the hardware says of a difference, under the heading "is it real?".
  [[nodiscard]] std::string answer_for(Metric metric) const;
  // The metric itself, unless only its stand-in was measured.
  [[nodiscard]] Metric as_measured(Metric metric) const;
};

// Of one part of a scenario.
struct Breakdown {
  Figures total, minus_baseline;
  std::map<std::string, Figures> sites;
};

using ByDraw = std::map<Metric, std::vector<double>>;  // of page frames

// How far each draw takes the predictions from their values, and what chance does to them.
struct Movements {
  ByDraw by_draw;
  sim::Swings swings;
};

Figures figures_of(const Observed& observed);

// Gives verdicts on the `metrics` that both arms have.
void add_verdicts(Figures& figures, const std::vector<Metric>& metrics);

// How far each prediction moves by those, less how far the `baseline` moves under the same.
void add_ranges(Figures& figures, const Movements& own, const Movements& baseline = {});

Figures predicted_difference(const MetricValues& own, const MetricValues& reference);

// Adds the measured difference, with its effect. A sign that depends on the code's form is no cost.
void add_difference(Figures& change, Metric metric, const Paired& paired, bool is_judged);

// A measured difference is `paired`, or else between independent measurements. It has a verdict
// where both figures have one. Measurements are taken only `with_measurements`.
Figures difference_of(const Figures& own, const Figures& baseline, const PairedFigures& paired,
                      bool with_measurements);

}  // namespace heapline
