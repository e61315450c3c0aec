#include "native/probe/ladder.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "workload/calibration_loop.hpp"

namespace heapline::native {
namespace {

constexpr Bytes line_size = 64_B;
constexpr Bytes small_page = page_size(Pages::small);
constexpr Bytes page_spacing = small_page + line_size;
constexpr std::uint64_t few_items = 8;
// In reads of each item. The kernels have swept the loop's lines out.
constexpr std::uint64_t rewarming_passes = 4;
constexpr Operations operations_in_a_turn = 8192;

// AMD's TLBs give one entry to four neighbouring frames, so every fourth page becomes the zero
// page.
void split_into_small_pages(Address first, Bytes size) {
  madvise(first.as<void>(), align_up(size, page_size(Pages::huge)).count(), MADV_NOHUGEPAGE);
  for (Bytes offset; offset < size; offset += small_page * 4) {
    madvise((first + offset).as<void>(), small_page.count(), MADV_DONTNEED);
    static_cast<void>(*(first + offset).as<volatile std::uint8_t>());
  }
}

}  // namespace

Ladder::Loop::Loop(const Scenario& scenario, std::uint64_t item_count, const Stopwatch& timing)
    : items(item_count),
      workload(scenario),
      code(workload.program()),
      sampler(workload.program()),
      stopwatch(timing) {}

Ladder::Ladder(const Machine& host, Timed timed) : timed_(timed) {
  if (timed == Timed::translation) {
    metrics_ = {Metric::dtlb_misses, Metric::page_walks};
    capacities_ = {host.dtlb.value().entries.value, host.stlb.value().entries.value};
  } else {
    metrics_ = {Metric::l1d_misses, Metric::l2_misses};
    capacities_ = {host.l1d.value().size.value / line_size, host.l2.value().size.value / line_size};
  }
  const auto [first, second] = capacities_;
  // The second standard must not begin to miss the second level.
  for (const std::uint64_t items :
       {few_items, std::clamp(second * 3 / 8, first * 3, first * 6), second * 4})
    add_loop(items, stopwatch_);
  // How much of the L3 a guest really has is unknown, so lines are flushed instead.
  if (timed == Timed::load && host.l3) {
    metrics_.push_back(Metric::l3_misses);
    add_loop(few_items, flushing_);
  }
  for (const std::uint64_t capacity : capacities_) add_loop(2 * capacity, stopwatch_);
  stopwatch_.tune(lists_);
}

// On huge pages, where those can be had. Scattered frames would crowd some of the L2's sets; and
// under a hypervisor, the TLB may spend an entry on each 2 MiB that they are scattered over.
void Ladder::add_loop(std::uint64_t items, const Stopwatch& stopwatch) {
  const bool of_pages = timed_ == Timed::translation;
  const CalibrationLoop reads{.pattern = CalibrationLoop::Pattern::independent,
                              .items = items,
                              .spacing = of_pages ? page_spacing : line_size,
                              .pages = Pages::huge};
  Loop& loop = loops_.emplace_back(reads.scenario(), items, stopwatch);
  if (of_pages)
    split_into_small_pages(loop.workload.runtime().heap.whole().start, page_spacing * items);
}

void Ladder::run_loops(std::chrono::nanoseconds about, std::mt19937_64& random) {
  std::vector<Loop*> order;
  order.reserve(loops_.size());
  for (Loop& loop : loops_) order.push_back(&loop);
  std::ranges::shuffle(order, random);
  for (Loop* loop : order) {
    Thread& thread = loop->workload.runtime().threads[0];
    loop->code.run(0, thread.context, rewarming_passes * loop->items);
    const auto end = std::chrono::steady_clock::now() + about / std::ssize(loops_);
    do {
      loop->sampler.run({loop->code.entry(), loop->stopwatch, lists_, random()}, thread,
                        operations_in_a_turn, loop->samples);
    } while (std::chrono::steady_clock::now() < end);
  }
}

Ladder::Calibration Ladder::take_calibration() {
  std::vector<Standard> all;
  for (Loop& loop : loops_) {
    Standard& standard = all.emplace_back(std::exchange(loop.samples, {}).sites.begin()->second);
    for (const std::uint64_t capacity : capacities_) {
      const double hits = static_cast<double>(capacity) / static_cast<double>(loop.items);
      standard.miss_ratios.push_back(std::max(0.0, 1 - hits));
    }
  }
  const auto checks = all.begin() + std::ssize(metrics_) + 1;
  if (metrics_.size() > capacities_.size()) std::prev(checks)->miss_ratios = {1, 1};
  Calibration calibration{Scale({all.begin(), checks}), {}};
  for (std::size_t level = 0; level < std::min(capacities_.size(), calibration.scale.levels());
       ++level)
    calibration.checks.push_back(calibration.scale.miss_ratios(
        (checks + static_cast<std::ptrdiff_t>(level))->latencies)[level]);
  stopwatch_.tune(lists_);
  return calibration;
}

}  // namespace heapline::native
