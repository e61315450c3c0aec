#include "sim/counting.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heapline::sim {
namespace {

constexpr std::uint64_t most_counted_accesses = 32'000'000;
// What the halves may differ by in the end: a state that wanders never holds quite still.
constexpr double wandering = 0.05;

class Counter {
 public:
  explicit Counter(Simulation& simulation) : simulation_(simulation) {}

  void run(Operations each) {
    const Operations pieces = std::min<Operations>(each, 8);
    for (Operations piece = 0; piece < pieces; ++piece) {
      const Simulation::Window& window =
          simulation_.extend_window(each * (piece + 1) / pieces - each * piece / pieces);
      MetricValues counts = total_counts(window.of(Account::mutator));
      counts[Metric::instructions] = static_cast<double>(window.executed.instructions);
      counts[Metric::fences] = static_cast<double>(window.executed.fences);
      operations_ = static_cast<double>(window.operations);
      accesses_ = window.accesses;
      for (const auto& [metric, count] : counts)
        milestones_.try_emplace(metric, 1).first->second.push_back({operations_, count});
    }
  }

  void begin_second_half() { half_ = operations_; }
  [[nodiscard]] bool can_double() const { return 2 * accesses_ <= most_counted_accesses; }

  [[nodiscard]] Swings swings() const {
    Swings swings;
    for (const auto& [metric, own] : milestones_) swings[metric] = swings_between(own, half_);
    return swings;
  }

  [[nodiscard]] bool is_precise() const {
    return std::ranges::all_of(swings(), [&](const auto& entry) {
      const double precision = precision_for(rate_of(entry.first));
      return reach_of(entry.second) <= precision && drift_of(entry.second) <= precision;
    });
  }

  [[nodiscard]] bool holds_still() const {
    const Swings all = swings();
    return std::ranges::all_of(
        std::array{Metric::l1d_misses, Metric::l2_misses, Metric::l3_misses, Metric::dtlb_misses,
                   Metric::page_walks, Metric::l1i_misses, Metric::itlb_misses},
        [&](Metric metric) {
          const double negligible = 0.001 * (rate_of(Metric::loads) + rate_of(Metric::stores));
          return drift_of(all.at(metric)) <=
                 std::max(precision_for(0), negligible + wandering * rate_of(metric));
        });
  }

 private:
  [[nodiscard]] double rate_of(Metric metric) const {
    return milestones_.at(metric).back().count / operations_;
  }
  // From one half to the other.
  static double drift_of(const std::vector<double>& swings) {
    return std::abs(2 * std::reduce(swings.begin(), swings.end())) /
           static_cast<double>(swings.size());
  }

  Simulation& simulation_;
  std::map<Metric, std::vector<Milestone>> milestones_;
  double operations_ = 0, half_ = 0;  // over all threads
  std::uint64_t accesses_ = 0;
};

}  // namespace

Counted count_in_halves(Simulation& simulation, Rounds& rounds, Operations length, bool may_double,
                        bool with_timeline) {
  Counter counter(simulation);
  const Rounds::Step step = std::bind_front(&Counter::run, &counter);
  const Operations half = std::max<Operations>(1, length / 2);
  simulation.open_window(2 * rounds.whole(half - std::min(half, rounds.length() / 2)), with_timeline);
  Operations done = rounds.run_about(half, step);
  counter.begin_second_half();
  done += rounds.run_about(may_double ? done : length - std::min(length, done), step);
  while (may_double && counter.can_double() && !counter.is_precise()) {
    simulation.expect_twice_as_many();
    counter.begin_second_half();
    done += rounds.run_about(done, step);
  }
  return {simulation.close_window(), done, counter.swings(), counter.holds_still()};
}

}  // namespace heapline::sim
