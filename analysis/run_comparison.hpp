#pragma once

#include "analysis/matching.hpp"

// Sets two assessed runs side by side, and judges each metric that both have.
namespace heapline {

struct ComparisonRules : MatchingRules {
  Texts metrics{};  // such as "collector.loads"; empty: all
  bool takes_predicted = true, takes_measured = true;
  double tolerance = usual_tolerance;  // as a share of the reference value
  bool is_gate = false, only_increases = false;
};

struct ComparedFigure : Measured {
  bool is_predicted = false;
};

struct ComparedMetric {
  std::string name;  // with "collector." or "first_calls." before it for those parts
  Metric metric;
  ComparedFigure a, b;
  Interval difference;          // b minus a
  std::optional<double> share;  // of a, unless that is 0
  // None where an event is unlike the metric, unless it was asked for.
  std::optional<Verdict> verdict{};
};

struct ComparedPair {
  Parameters params;  // of both entries
  std::vector<ComparedMetric> metrics;
  Texts lacking;  // what A has and B, which is of its kind, does not
  std::string label{};
};

struct RunComparison {
  std::string a, b;
  double tolerance = 0;
  std::vector<ComparedPair> pairs{};
  Texts unmatched_a{}, unmatched_b{};  // entries with no partner, or no figure to share
  Texts findings{}, notes{}, failures{};
  std::optional<Standing> standing{};  // of a gate
};

// Throws an InputError if there is nothing to compare, or a gate can't tell what was meant.
RunComparison compare_runs(const Side& a, const Side& b, const ComparisonRules& rules);

}  // namespace heapline
