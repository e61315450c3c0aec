#include "native/probe/scale.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <numeric>

namespace heapline::native {
namespace {

using Feature = std::function<double(double)>;

// Keeps a cut clear of the clock step below it, however the timing's own cost drifts.
constexpr double margin_ticks = 8;
// By how much a level's feature must rise from one standard to the next.
constexpr double least_rise_in_ticks = 1, least_rise_in_share = 0.25;
// Of the L3's standard, between the second level's cut and the third's. With none there, the two
// features are the same, and no weights can be found.
constexpr double least_share_between_cuts = 0.1;

Feature slower_than(double cut) {
  return [=](double ticks) { return ticks > cut ? 1.0 : 0.0; };
}

// Each levels off beyond its level, so that a walk or a DRAM access that is merely slower than the
// standard's counts no more.
Feature feature_for(std::size_t level, const std::vector<Standard>& standards) {
  const double second_level_end = standards[1].latencies.quantile(0.9) + margin_ticks;
  // The first two levels are a fraction of a clock step apart: only the mean tells them apart.
  if (level == 0) return [=](double ticks) { return std::min(ticks, second_level_end); };
  if (level == 1) return slower_than(second_level_end);
  // Other guests push some of the L3's standard out to memory, so this is among its quicker hits.
  const double l3_hit = standards[2].latencies.quantile(0.4);
  return slower_than((l3_hit + standards[3].latencies.quantile(0.1)) / 2);
}

}  // namespace

Scale::Scale(std::vector<Standard> standards) {
  for (std::size_t level = 0; level + 1 < standards.size(); ++level) {
    const Feature feature = feature_for(level, standards);
    const double above = standards[level + 1].latencies.mean_of(feature);
    const double rise = above - standards[level].latencies.mean_of(feature);
    if (rise < (level == 0 ? least_rise_in_ticks : least_rise_in_share)) break;
    const Latencies& own = standards[level].latencies;
    if (level == 2 && own.mean_of(features_[1]) - own.mean_of(feature) < least_share_between_cuts)
      break;
    features_.push_back(feature);
    if (level < 2) continue;
    for (Standard& standard : standards)
      standard.miss_ratios.push_back(standard.latencies.mean_of(feature) / above);
  }
  const auto size = static_cast<Eigen::Index>(levels() + 1);
  Eigen::MatrixXd seen = Eigen::MatrixXd::Ones(size, size), known(size, size - 1);
  for (Eigen::Index standard = 0; standard < size; ++standard) {
    for (Eigen::Index level = 0; level + 1 < size; ++level) {
      seen(standard, level + 1) = standards[standard].latencies.mean_of(features_[level]);
      known(standard, level) = standards[standard].miss_ratios.at(level);
    }
  }
  const Eigen::MatrixXd weights = seen.partialPivLu().solve(known);
  for (const auto& column : weights.colwise()) weights_.emplace_back(column.begin(), column.end());
}

std::vector<double> Scale::miss_ratios(const Latencies& observed) const {
  std::vector<double> means{1}, ratios;
  for (const Feature& feature : features_) means.push_back(observed.mean_of(feature));
  ratios.reserve(weights_.size());
  for (const std::vector<double>& weights : weights_)
    ratios.push_back(std::inner_product(weights.begin(), weights.end(), means.begin(), 0.0));
  return ratios;
}

}  // namespace heapline::native
