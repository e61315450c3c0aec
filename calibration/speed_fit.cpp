#include "calibration/speed_fit.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "calibration/in_parallel.hpp"
#include "hwmodel/traits.hpp"
#include "sim/time/pipeline.hpp"

namespace heapline {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Errors in logarithms. No loop is trusted to better than the model itself is.
constexpr double least_loop_error = 0.04;
constexpr double prior_error = 0.7;
// Wide, since the model takes some speeds as whole numbers.
constexpr double probing_step = 0.06;
constexpr int most_rounds = 8;

// Levenberg and Marquardt's method, on the logarithm of each speed plus one. Eigen's own takes no
// limits, and its tiny steps see no slope in a speed that is a whole number.
class Problem {
 public:
  Problem(Machine& machine, const Machine& prior, const Words& speeds,
          std::span<const TimedLoop> loops)
      : machine_(machine), speeds_(speeds), loops_(loops), prior_(point_of(prior)) {}

  [[nodiscard]] VectorXd point_of(const Machine& machine) const {
    VectorXd point(speeds_.size());
    for (Eigen::Index i = 0; i < point.size(); ++i) {
      point[i] = std::log1p(std::get<double>(machine.traits.at(speeds_[i]).value));
    }
    return point;
  }

  // Leaves the machine at that point, or as near as the limits allow.
  VectorXd residuals_at(const VectorXd& point) {
    for (Eigen::Index i = 0; i < point.size(); ++i) {
      const TraitSpec& spec = trait_spec(speeds_[i]);
      set_trait(machine_, spec.name,
                {std::clamp(std::expm1(point[i]), spec.least, spec.most), "calibrated"});
    }
    VectorXd residuals(std::ssize(loops_) + point.size());
    in_parallel(loops_.size(), [&](std::size_t i) {
      const TimedLoop& loop = loops_[i];
      const double off = std::log(sim::time_of(*loop.timeline, machine_) / loop.time) /
                         std::hypot(least_loop_error, loop.spread);
      // Squared, this is the pseudo-Huber loss: one loop that the model can't give doesn't rule.
      residuals[static_cast<Eigen::Index>(i)] =
          std::copysign(std::sqrt(8 * (std::hypot(1, off / 2) - 1)), off);
    });
    residuals.tail(point.size()) = (point - prior_) / prior_error;
    return residuals;
  }

  // A limit that no loop reaches has no slope to follow, and one can stand in for another. So they
  // are tried together, in steps down from what the profile says.
  VectorXd best_of_limits(const VectorXd& point) {
    std::vector<VectorXd> grid{point};
    for (Eigen::Index i = 0; i < point.size(); ++i) {
      if (!is_among(speeds_[i], {"core.fill_buffers", "core.waiting_loads", "core.window"}))
        continue;
      std::vector<VectorXd> finer;
      for (const VectorXd& coarse : grid) {
        for (const double divisor : {1.0, 1.7, 2.9, 5.0})
          finer.emplace_back(coarse)[i] = prior_[i] - std::log(divisor);
      }
      grid = std::move(finer);
    }
    VectorXd best = point;
    double least = residuals_at(point).squaredNorm();
    for (const VectorXd& tried : grid) {
      if (const double misfit = residuals_at(tried).squaredNorm(); misfit < least) {
        least = misfit;
        best = tried;
      }
    }
    return best;
  }

  MatrixXd slopes_at(const VectorXd& point, const VectorXd& residuals) {
    MatrixXd slopes(residuals.size(), point.size());
    for (Eigen::Index i = 0; i < point.size(); ++i) {
      VectorXd probed = point;
      probed[i] += probing_step;
      slopes.col(i) = (residuals_at(probed) - residuals) / probing_step;
    }
    return slopes;
  }

 private:
  Machine& machine_;
  const Words& speeds_;
  std::span<const TimedLoop> loops_;
  VectorXd prior_;
};

}  // namespace

SpeedFit fit_speeds(Machine& machine, const Machine& prior, const Words& speeds,
                    std::span<const TimedLoop> loops) {
  Problem problem(machine, prior, speeds, loops);
  VectorXd point = problem.best_of_limits(problem.point_of(machine));
  VectorXd residuals = problem.residuals_at(point);
  MatrixXd curvature;
  for (int round = 0; round < most_rounds; ++round) {
    const double before = residuals.squaredNorm();
    const MatrixXd slopes = problem.slopes_at(point, residuals);
    curvature = slopes.transpose() * slopes;
    for (const double damping : {1.0, 1.3, 3.0, 10.0}) {
      MatrixXd damped = curvature;
      damped.diagonal() *= damping;
      const VectorXd tried =
          problem.residuals_at(point - damped.ldlt().solve(slopes.transpose() * residuals));
      if (tried.squaredNorm() >= before) continue;
      point = problem.point_of(machine);
      residuals = tried;
      break;
    }
    if (before - residuals.squaredNorm() < 0.2 + before / 200) break;
  }
  problem.residuals_at(point);

  SpeedFit fit{residuals.squaredNorm(), {}};
  const MatrixXd covariance =
      curvature.ldlt().solve(MatrixXd::Identity(point.size(), point.size()));
  const double scatter = std::max(1.0, fit.misfit / static_cast<double>(loops.size()));
  for (Eigen::Index i = 0; i < point.size(); ++i) {
    fit.errors[speeds[i]] = std::exp(point[i]) * std::sqrt(covariance(i, i) * scatter);
  }
  return fit;
}

}  // namespace heapline
