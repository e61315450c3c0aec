#pragma once

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/assessment.hpp"
#include "record/codec.hpp"

// How a model scores: against measurements, and against published tables.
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

  // Both are relative. The spread is the mean's standard error.
  [[nodiscard]] double error() const { return std::abs(predicted / measured.value - 1); }
  [[nodiscard]] double spread() const { return measured.standard_error / measured.value; }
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
  [[nodiscard]] bool meets_target() const {
    return median_error.value_or(0) <= target() &&
           (metric == Metric::ns || share_close >= close_cells);
  }
  [[nodiscard]] bool misses_target() const { return is_resolved() && !meets_target(); }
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

// Figures that others measured and published, each for one operation.
struct PublishedTable {
  struct Row {
    std::string_view scenario;
    MetricValues figures;
  };

  std::string_view name, credit, cpu;
  Machine machine;
  std::vector<Row> rows;
};

// JMH's loop and its sink, which the kernels leave out, are so many further instructions in each
// operation. Their number is the one constant that is fitted to a published table.
inline constexpr std::uint8_t harness_step = 4, longest_harness = 160;

inline constexpr std::string_view brooks_table = "ReadBarriersCachePressure";

std::vector<PublishedTable> published_tables();

struct PublishedScore {
  Json json;  // "cells" has a row for each figure, and "targets" for each target
  Standing standing;
};

// `all` has a scenario for each row of the tables. If any lacks its prediction, no target is
// judged.
PublishedScore score_published(const std::vector<PublishedTable>& tables, const Assessment& all);
std::string published_table(const Json& score);

}  // namespace heapline
