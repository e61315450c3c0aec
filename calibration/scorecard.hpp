#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/assessment.hpp"
#include "record/codec.hpp"

namespace heapline {

// A relative error means little below this many misses an operation.
inline constexpr double fewest_misses = 0.5;
inline constexpr double miss_target = 0.05, time_target = 0.20;  // for the median error
// Nine cells in ten must be within one of these.
inline constexpr double close_share = 0.10, close_misses = 0.15, close_cells = 0.9;

// One metric of one scenario.
struct Cell {
  std::size_t scenario;
  double predicted;
  Measured measured;
  Verdict verdict;
  std::string culprit;  // the site that is furthest off, or what the predicted time mostly is

  [[nodiscard]] double error() const;   // relative
  [[nodiscard]] double spread() const;  // the mean's standard error, relative
};

struct MetricScore {
  Metric metric;
  std::vector<Cell> cells;
  std::array<std::size_t, 3> verdicts{};
  double share_close = 0;
  // Over the cells that are large enough for a relative error, if any are.
  std::size_t large_cells = 0;
  std::optional<double> median_error{}, median_spread{};
  std::optional<Cell> worst{};

  [[nodiscard]] double target() const { return metric == Metric::ns ? time_target : miss_target; }
  // Whether the measurement is steady enough to hold the model to the target. Small counts alone
  // are still held to being close.
  [[nodiscard]] bool is_resolved() const { return !median_spread || *median_spread < target(); }
  [[nodiscard]] bool meets_target() const;
};

struct Scorecard {
  std::vector<MetricScore> scores;
  std::vector<MetricScore> plain_scores;  // of the same geometry with nothing but LRU
  Texts unscored;                         // scenarios, each with the cause
  Words not_judged;  // metrics that were measured, and not predicted or too noisy
  // It fails if it misses a target, and passes only if all was scored and judged.
  Standing standing;
};

Scorecard scorecard_of(const Assessment& all);

// Whether more repeats would leave its score as it is.
bool is_steady_enough(const ScenarioRecord& record);

// "metrics" has a row for each.
Json scorecard_json(const Scorecard& card, const Assessment& all);
std::string scorecard_table(const Json& card);

}  // namespace heapline
