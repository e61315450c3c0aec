#include "sim/counting.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "support/interval.hpp"

namespace heapline::sim {
namespace {

constexpr std::uint64_t most_counted_accesses = 12'000'000;
// What two stretches may differ by, beyond chance: a state that wanders never holds quite still.
constexpr double wandering = 0.05;

// Runs a window in pieces, and keeps the generated code's counts after each.
class Counter {
 public:
  Counter(Simulation& simulation, Operations lead_in)
      : simulation_(simulation), lead_in_(lead_in) {}

  void run(Operations each) {
    std::set<Operations> ends;
    for (Operations eighth = 1; eighth <= 8; ++eighth) {
      ends.insert(each * eighth / 8);
      if (each > lead_in_) ends.insert(each - lead_in_ * eighth / 8);
    }
    ends.erase(0);
    for (Operations done = 0; const Operations end : ends)
      add(simulation_.extend_window(end - std::exchange(done, end)));
  }

  [[nodiscard]] double operations() const { return operations_; }
  [[nodiscard]] std::uint64_t accesses() const { return accesses_; }
  [[nodiscard]] double rate_of(Metric metric) const {
    return milestones_.at(metric).back().count / operations_;
  }

  [[nodiscard]] Swings swings_of_halves(double half) const {
    Swings swings;
    for (const auto& [metric, own] : milestones_) swings[metric] = swings_within(own, half);
    return swings;
  }

  // A round later, the same part of the cycle comes again.
  [[nodiscard]] Swings swings_against(const Counter& lead_in) const {
    Swings swings;
    for (const auto& [metric, own] : milestones_) {
      swings[metric] = swings_between({lead_in.milestones_.at(metric), 0, lead_in.operations_},
                                      {own, operations_ - lead_in.operations_, operations_});
    }
    return swings;
  }

 private:
  void add(const Simulation::Window& window) {
    MetricValues counts = total_counts(window.of(Account::mutator));
    counts[Metric::instructions] = static_cast<double>(window.executed.instructions);
    counts[Metric::fences] = static_cast<double>(window.executed.fences);
    operations_ = static_cast<double>(window.operations);
    accesses_ = window.accesses;
    for (const auto& [metric, count] : counts)
      milestones_.try_emplace(metric, 1).first->second.push_back({operations_, count});
  }

  Simulation& simulation_;
  Operations lead_in_;
  std::map<Metric, std::vector<Milestone>> milestones_;
  double operations_ = 0;  // over all threads
  std::uint64_t accesses_ = 0;
};

bool is_precise(const Swings& swings, const Counter& counter) {
  return std::ranges::all_of(miss_rates, [&](Metric metric) {
    return reach_of(swings.at(metric)) <= precision_for(counter.rate_of(metric));
  });
}

// A drift is a difference that the eighths agree on.
bool holds_still(const Swings& swings, const Counter& counter) {
  const double accesses = counter.rate_of(Metric::loads) + counter.rate_of(Metric::stores);
  return std::ranges::all_of(miss_rates, [&](Metric metric) {
    const Interval swing = signed_interval_of(swings.at(metric), 0);
    return 2 * std::max(swing.low, -swing.high) <=
           0.001 * accesses + wandering * counter.rate_of(metric);
  });
}

// From two stretches to a run of this many times their length.
Swings scaled(Swings swings, double times) {
  for (auto& [metric, values] : swings) {
    for (double& value : values) value /= std::sqrt(times);
  }
  return swings;
}

}  // namespace

Operations lead_in_for(Operations run_length, Operations cycle) {
  return std::max(run_length / 8, cycle / 32);
}

Counted count_in_rounds(Simulation& simulation, Rounds& rounds, const CountingPlan& plan) {
  Counter lead_in(simulation, plan.lead_in), counter(simulation, plan.lead_in);
  if (plan.lead_in > 0) {
    simulation.open_window(plan.lead_in, false);
    lead_in.run(plan.lead_in);
    simulation.close_window();
  }
  plan.begin();
  const Rounds::Step step = std::bind_front(&Counter::run, &counter);
  const bool one_round_may_do = plan.lead_in > 0 && 3 * rounds.length() > 2 * plan.length;
  const Operations half =
      rounds.whole(plan.length / 2 - std::min(plan.length, rounds.length()) / 2);
  simulation.open_window(one_round_may_do ? half : 2 * half, plan.with_timeline);
  Operations done = rounds.run_about(half, step);

  Swings swings;
  bool is_still = false;
  const auto run_as_long_again = [&](Operations more) {
    const double first_half = counter.operations();
    done += rounds.run_about(more, step);
    swings = counter.swings_of_halves(first_half);
    is_still = holds_still(swings, counter);
  };
  if (one_round_may_do) {
    swings = counter.swings_against(lead_in);
    is_still = holds_still(swings, counter);
    swings = scaled(swings, counter.operations() / (2 * lead_in.operations()));
  } else {
    run_as_long_again(plan.may_double ? done : plan.length - std::min(plan.length, done));
  }
  // A drift is worth more work than a lack of precision.
  const auto may_go_on = [&] {
    return plan.may_double && 2 * counter.accesses() <= (is_still ? 1 : 8) * most_counted_accesses;
  };
  while (may_go_on() && !(is_still && is_precise(swings, counter))) {
    simulation.expect_twice_as_many();
    run_as_long_again(done);
  }
  return {simulation.close_window(), done, swings, is_still};
}

}  // namespace heapline::sim
