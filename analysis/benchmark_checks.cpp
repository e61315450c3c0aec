#include "analysis/benchmark_checks.hpp"

#include <fmt/core.h>

#include "analysis/wording.hpp"

namespace heapline {
namespace {

constexpr std::uint64_t slivers_in_a_heap = 50;
// A ring through every object repeats too, but with an operation for every few lines.
constexpr std::uint64_t lines_per_step_of_short_period = 16;
// Shares of an operation's accesses.
constexpr double notable_walks = 0.05;
constexpr double notable_first_touches = 0.01;

using Finding = std::optional<std::string>;

struct Benchmark {
  const Scenario& scenario;
  const sim::Prediction& prediction;
  const Machine& machine;
  const MetricValues& metrics = prediction.mutator.metrics;
  Bytes line = machine.l1d.value().line.value;
  std::uint64_t threads = scenario.parameters.count("threads");
  double accesses = metrics.at(Metric::loads) + metrics.at(Metric::stores);

  [[nodiscard]] Finding sliver() const {
    const Bytes touched = line * prediction.lines;
    const double share =
        static_cast<double>(touched.count()) / static_cast<double>(prediction.heap_bytes.count());
    // A short run over a large heap also touches little, but it keeps finding new lines.
    const bool has_stopped_growing =
        prediction.period ||
        (prediction.warmup + prediction.operations) * threads >= 2 * prediction.lines;
    if (touched * slivers_in_a_heap >= prediction.heap_bytes || !has_stopped_growing)
      return std::nullopt;
    return fmt::format(
        "it touches a sliver of its heap, {} of {} ({:.2g}%), so the caches never feel the heap's "
        "size; spread the accesses over more of it",
        format_size(touched), format_size(prediction.heap_bytes), 100 * share);
  }

  [[nodiscard]] Finding short_period() const {
    const std::optional<Operations> period = prediction.period;
    // Where an operation is a whole collection cycle, each is meant to do what the last did.
    if (!period || prediction.first_calls ||
        *period * lines_per_step_of_short_period > prediction.heap_bytes / line) {
      return std::nullopt;
    }
    return fmt::format(
        "its accesses repeat with a period of {}, so it measures one short loop, which "
        "caches and predictors can learn; use a generator with a longer period",
        wording::counted(*period, "operation"));
  }

  // A walk costs about what an L2 miss does, and a miss that L2 serves costs far less.
  [[nodiscard]] Finding tlb_bound() const {
    if (!metrics.contains(Metric::page_walks)) return std::nullopt;
    const double walks = metrics.at(Metric::page_walks);
    const double misses = metrics.at(machine.l2 ? Metric::l2_misses : Metric::l1d_misses);
    if (walks < notable_walks * accesses || walks < 2 * misses) return std::nullopt;
    return fmt::format(
        "it is bound by the TLB rather than the cache, with {:.2f} page walks and {:.2f} {} misses "
        "an operation over {} pages; {}",
        walks, misses, machine.l2 ? "L2" : "L1", prediction.pages,
        scenario.parameters.word("pages") == "4k" ? "sweep pages = [\"4k\", \"2m\"] to part the two"
                                                  : "touch fewer pages to see the caches alone");
  }

  [[nodiscard]] Finding fresh_heap() const {
    if (!prediction.ageing_left_out) return std::nullopt;
    return fmt::format(
        "its heap is too large to age in an automatic run, so the figures are for objects that "
        "still lie as they were built; set warmup = {} to see them replaced and compacted",
        *prediction.ageing_left_out);
  }

  [[nodiscard]] Finding unsteady() const {
    if (prediction.steady == true) return std::nullopt;
    if (prediction.steady == false) {
      return fmt::format(
          "it had not reached a steady state after a warm-up of {} operations, so its figures "
          "depend on the run's length; set a longer warmup",
          prediction.warmup);
    }
    // The scenario set its own warm-up. Once the largest cache is full, new lines are no sign of
    // one too short.
    const std::uint64_t warmed = prediction.lines - prediction.new_lines;
    const double first_touches = static_cast<double>(prediction.new_lines) /
                                 static_cast<double>(prediction.operations * threads);
    const Cache& last = machine.last_cache();
    if (first_touches <= notable_first_touches * accesses || warmed >= last.size.value / line)
      return std::nullopt;
    return fmt::format(
        "it had not reached a steady state: a warm-up of {} operations left the caches filling, "
        "with {:.2f} first touches in each counted one; raise warmup, or leave it out",
        prediction.warmup, first_touches);
  }
};

}  // namespace

std::vector<BenchmarkCheck> benchmark_checks(const Scenario& scenario,
                                             const sim::Prediction& prediction,
                                             const Machine& machine) {
  const Benchmark benchmark{scenario, prediction, machine};
  std::vector<BenchmarkCheck> checks;
  for (const auto& [name, finding] : {std::pair{"sliver", benchmark.sliver()},
                                      {"short-period", benchmark.short_period()},
                                      {"tlb-bound", benchmark.tlb_bound()},
                                      {"fresh-heap", benchmark.fresh_heap()},
                                      {"unsteady", benchmark.unsteady()}}) {
    if (finding) checks.push_back({name, *finding});
  }
  return checks;
}

}  // namespace heapline
