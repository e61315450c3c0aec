#include <algorithm>

#include "calibration/in_parallel.hpp"
#include "calibration/model_fit.hpp"
#include "sim/simulation.hpp"

namespace heapline {
namespace {

constexpr Bytes line_size = 64_B;
// One line of each page, and each in another set of the L1.
constexpr Bytes page_apart = 4_KiB + line_size;
constexpr Bytes most_memory = 192_MiB;
constexpr Operations longest_warm_up = 1'000'000;

std::uint64_t scaled(std::uint64_t count, double factor) {
  return static_cast<std::uint64_t>(static_cast<double>(count) * factor);
}

std::uint64_t lines_kept_in_l3(const Machine& machine, Nanoseconds between_fills) {
  if (!machine.l3) return 0;
  const std::uint64_t all = machine.l3->size.value / line_size;
  if (machine.l3->lifetime == 0 || between_fills == 0) return all;
  return std::min(all, static_cast<std::uint64_t>(machine.l3->lifetime / between_fills));
}

}  // namespace

void TimedLoop::simulate_on(const Machine& machine) {
  if (!workload) workload = std::make_shared<Workload>(loop.scenario());
  const std::uint64_t lines_held =
      machine.l2->size.value / line_size + lines_kept_in_l3(machine, time);
  sim::Simulation simulation(*workload, machine, 1);
  simulation.set_operation_time(time);
  // Random reads would take many laps to have been everywhere.
  if (loop.items < lines_held)
    simulation.preload(workload->runtime().heap.whole().start, loop.spacing, loop.items);
  const Operations warm_up = std::min(2 * loop.items, scaled(lines_held, 1.3));
  simulation.warm_up_for(std::clamp<Operations>(warm_up, 1000, longest_warm_up));
  // One that hits the L1 has little chance in it, and needs fewer.
  const bool is_small =
      loop.spacing * loop.items <= 4_KiB && loop.pattern != CalibrationLoop::Pattern::coin;
  const Operations operations = (is_small ? 4'000 : 16'000) / (10 + loop.filler);
  simulation.run(operations, true);
  timeline = std::make_shared<sim::Timeline>(simulation.take_timeline());
  workload->report_to(nullptr);
}

void simulate_all(std::vector<TimedLoop>& loops, const Machine& machine) {
  // The largest come last in each topic, and take longest.
  in_parallel(loops.size(),
              [&](std::size_t number) { loops[loops.size() - 1 - number].simulate_on(machine); });
}

std::vector<TimedLoop> calibration_loops(const Machine& host) {
  using enum CalibrationLoop::Pattern;
  const std::uint64_t l1 = host.l1d->size.value / line_size;
  const std::uint64_t l2 = host.l2->size.value / line_size;
  const std::uint64_t l3 = host.l3 ? host.l3->size.value / line_size : 4 * l2;
  const std::uint64_t dtlb = host.dtlb->entries.value;
  const std::uint64_t stlb = host.stlb->entries.value;
  const std::uint64_t memory = std::min(3 * l3, most_memory / line_size);

  std::vector<TimedLoop> loops;
  const auto add = [&](Topic topic, CalibrationLoop loop) { loops.push_back({topic, loop}); };
  add(Topic::clock, {multiplies});
  for (const auto pattern : {mix, counter, jumps, burst, coin, dependent, independent, ring})
    add(Topic::core, {pattern});
  for (const std::uint64_t lines : {std::uint64_t{64}, 4 * l1, 3 * l2, memory / 2})
    add(Topic::fences, {fenced, lines});
  for (const auto pattern : {stores, two_stores, fenced_stores})
    add(Topic::stores, {pattern, 3 * l2});
  // What is kept of the lines that are used most shows whether a policy goes by recency.
  add(Topic::l1d, {skewed, 6 * l1});
  for (const std::uint64_t times : {3, 4}) add(Topic::l2, {skewed, times * l2});
  add(Topic::l2, {skewed, 5 * l2 / 2, line_size * 3});
  add(Topic::stlb, {skewed, 4 * stlb, page_apart});
  add(Topic::l1d, {dependent, 3 * l1});
  add(Topic::l2, {dependent, scaled(l2, 1.75)});
  add(Topic::l2, {dependent, scaled(l2, 2.75)});
  // These two fit the L2, unless it also holds each line's neighbour, or has a plain index.
  add(Topic::l2, {ring, scaled(l2, 0.75), line_size * 5});
  add(Topic::l2, {ring, std::min(l2 / 20, stlb / 2), 4_KiB});
  // What is left of a ring that is a little too large shows the replacement policy.
  for (const double factor : {1.15, 1.6, 2.5}) {
    add(Topic::l1d, {ring, scaled(l1, factor)});
    add(Topic::l2, {ring, scaled(l2, factor)});
    add(Topic::dtlb, {ring, scaled(dtlb, factor), page_apart});
    add(Topic::stlb, {ring, scaled(stlb, factor), page_apart});
  }
  for (const double factor : {0.4, 0.8, 1.3, 2.5, 5.0}) {
    add(Topic::dtlb, {dependent, scaled(dtlb, factor), page_apart});
    add(Topic::stlb, {dependent, scaled(stlb, factor), page_apart});
  }
  // Over many huge pages, since a host may back only some of them with its own.
  for (const Pages pages : {Pages::small, Pages::huge})
    add(Topic::pages, {dependent, 3 * dtlb, page_apart + 4_KiB * (4096 / dtlb / 2 * 2), 0, pages});
  for (const std::uint64_t lines : {5 * l1, 5 * l2 / 2, 11 * l2 / 2})
    add(Topic::overlap, {independent, lines});
  add(Topic::overlap, {independent, 2 * stlb, page_apart});
  add(Topic::overlap, {independent, 5 * stlb, page_apart});
  // So many pages that their tables don't stay in the L2.
  add(Topic::overlap, {independent, std::min(4 * l2, most_memory / page_apart), page_apart});
  for (const std::uint64_t links : {3, 10}) {
    add(Topic::overlap, {sums, 64, line_size, 3 * links});
    add(Topic::overlap, {chains, 64, line_size, links});
    for (const std::uint64_t lines : {std::uint64_t{64}, 3 * l2})
      add(Topic::overlap, {checks, lines, line_size, links});
  }
  add(Topic::overlap, {late_stores, 64, line_size, 6});
  for (const std::uint64_t lines : {std::uint64_t{64}, 3 * l1, 3 * l2})
    add(Topic::overlap, {late_stores, lines, line_size, 3});
  add(Topic::overlap, {stream, 4 * l2});
  add(Topic::memory, {dependent, memory});
  for (const std::uint64_t filler : {0, 10, 25})
    add(Topic::overlap, {independent, memory, line_size, filler});
  for (const auto pattern : {among_moves, among_sums})
    add(Topic::overlap, {pattern, memory, line_size, 30});
  for (const auto pattern : {chains, checks}) add(Topic::overlap, {pattern, memory, line_size, 6});
  add(Topic::overlap, {sums, memory, line_size, 25});
  add(Topic::overlap, {stores, memory});
  add(Topic::overlap, {fenced_stores, memory / 2});
  add(Topic::overlap, {stream, memory});
  return loops;
}

}  // namespace heapline
