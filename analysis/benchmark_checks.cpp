#include "analysis/benchmark_checks.hpp"

#include <fmt/core.h>

#include <optional>

namespace heapline {
namespace {

constexpr std::uint64_t slivers_in_a_heap = 50;
// A ring through every object repeats too, but with an operation for every few lines.
constexpr std::uint64_t lines_per_step_of_short_period = 16;
// Shares of an operation's accesses.
constexpr double notable_walks = 0.05;
constexpr double notable_first_touches = 0.01;

using Finding = std::optional<std::string>;

class Benchmark {
 public:
  Benchmark(const Scenario& scenario, const sim::Prediction& prediction, const Machine& machine)
      : scenario_(scenario),
        prediction_(prediction),
        metrics_(prediction_.mutator.metrics),
        machine_(machine),
        line_(machine.l1d.value().line.value),
        threads_(scenario_.parameters.count("threads")),
        accesses_(metrics_.at(Metric::loads) + metrics_.at(Metric::stores)) {}

  [[nodiscard]] Finding sliver() const {
    const Bytes touched = line_ * prediction_.lines;
    const double share =
        static_cast<double>(touched.count()) / static_cast<double>(prediction_.heap_bytes.count());
    // A short run over a large heap also touches little, but it keeps finding new lines.
    const bool has_stopped_growing =
        prediction_.period ||
        (prediction_.warmup + prediction_.operations) * threads_ >= 2 * prediction_.lines;
    if (touched * slivers_in_a_heap >= prediction_.heap_bytes || !has_stopped_growing)
      return std::nullopt;
    return fmt::format(
        "it touches a sliver of its heap, {} of {} ({:.2g}%), so the caches never feel the heap's "
        "size; spread the accesses over more of it",
        format_size(touched), format_size(prediction_.heap_bytes), 100 * share);
  }

  [[nodiscard]] Finding short_period() const {
    const std::optional<Operations> period = prediction_.period;
    // Where an operation is a whole collection cycle, each is meant to do what the last did.
    if (!period || prediction_.first_calls ||
        *period * lines_per_step_of_short_period > prediction_.heap_bytes / line_) {
      return std::nullopt;
    }
    return fmt::format(
        "its accesses repeat with a period of {} operation{}, so it measures one short loop, which "
        "caches and predictors can learn; use a generator with a longer period",
        *period, *period == 1 ? "" : "s");
  }

  // A walk costs about what an L2 miss does, and a miss that L2 serves costs far less.
  [[nodiscard]] Finding tlb_bound() const {
    if (!metrics_.contains(Metric::page_walks)) return std::nullopt;
    const double walks = metrics_.at(Metric::page_walks);
    const double misses = metrics_.at(machine_.l2 ? Metric::l2_misses : Metric::l1d_misses);
    if (walks < notable_walks * accesses_ || walks < 2 * misses) return std::nullopt;
    return fmt::format(
        "it is bound by the TLB rather than the cache, with {:.2f} page walks and {:.2f} {} misses "
        "an operation over {} pages; {}",
        walks, misses, machine_.l2 ? "L2" : "L1", prediction_.pages,
        scenario_.parameters.word("pages") == "4k"
            ? "sweep pages = [\"4k\", \"2m\"] to part the two"
            : "touch fewer pages to see the caches alone");
  }

  [[nodiscard]] Finding unsteady() const {
    if (prediction_.steady == true) return std::nullopt;
    if (prediction_.steady == false) {
      return fmt::format(
          "it had not reached a steady state after a warm-up of {} operations, so its figures "
          "depend on the run's length; set a longer warmup",
          prediction_.warmup);
    }
    // The scenario set its own warm-up. Once the largest cache is full, new lines are no sign of
    // one too short.
    const std::uint64_t warmed = prediction_.lines - prediction_.new_lines;
    const double first_touches = static_cast<double>(prediction_.new_lines) /
                                 static_cast<double>(prediction_.operations * threads_);
    const Cache& last = machine_.l3.value_or(machine_.l2.value_or(*machine_.l1d));
    if (first_touches <= notable_first_touches * accesses_ || warmed >= last.size.value / line_) {
      return std::nullopt;
    }
    return fmt::format(
        "it had not reached a steady state: a warm-up of {} operations left the caches filling, "
        "with {:.2f} first touches in each counted one; raise warmup, or leave it out",
        prediction_.warmup, first_touches);
  }

 private:
  const Scenario& scenario_;
  const sim::Prediction& prediction_;
  const MetricValues& metrics_;
  const Machine& machine_;
  Bytes line_;
  std::uint64_t threads_;
  double accesses_;
};

}  // namespace

std::vector<BenchmarkCheck> benchmark_checks(const Scenario& scenario,
                                             const sim::Prediction& prediction,
                                             const Machine& machine) {
  const Benchmark benchmark(scenario, prediction, machine);
  std::vector<BenchmarkCheck> checks;
  const auto add = [&](const char* name, const Finding& finding) {
    if (finding) checks.push_back({name, *finding});
  };
  add("sliver", benchmark.sliver());
  add("short-period", benchmark.short_period());
  add("tlb-bound", benchmark.tlb_bound());
  add("unsteady", benchmark.unsteady());
  return checks;
}

}  // namespace heapline
