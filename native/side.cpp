#include "native/side.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "native/page_frames.hpp"

namespace heapline::native {
namespace {

using namespace std::chrono_literals;

// Short enough that a neighbour's spells fall on all sides alike.
constexpr Seconds usual_slice = 1ms;
constexpr Seconds most_pausing_in_a_slice = 30ms;
// A larger heap takes long to move, and has so many frames that their luck evens out.
constexpr Bytes largest_heap_moved = 128_MiB;
// A heap has about come to rest once it has allocated this many times its live data.
constexpr std::uint64_t turnovers = 2;

std::uint64_t lines_in_caches(const Machine& host) {
  const Cache& last = host.last_cache();
  return last.size.value / last.line.value;
}

Operations in_whole_cycles(Operations at_least, const Workload& workload) {
  return (at_least + workload.cycle() - 1) / workload.cycle() * workload.cycle();
}

bool ages(const HeapPlan& plan) { return plan.allocates() && plan.needs.code_space == 0_B; }

}  // namespace

Seconds now() { return std::chrono::steady_clock::now().time_since_epoch(); }

Side::Side(std::size_t its_number, Scenario its_scenario)
    : number(its_number), scenario(std::move(its_scenario)) {
  attempt([&] { memory = Blueprint(scenario).plan.memory(); });
}

void Side::attempt(const std::function<void()>& work) {
  if (found.failure) return;
  const Seconds start = now();
  try {
    work();
  } catch (const std::exception&) {
    found.failure = std::current_exception();
  }
  time_taken += now() - start;
}

void Side::renew_heap(Team& team, std::uint64_t seed) {
  is_warm_ = trial.has_value();
  if (!is_warm_) {
    scenario.arena_offset = Bytes{seed} % Arena::offset_span;
    trial.emplace(scenario, team);
    ++found.heaps;
  }
  Workload& workload = trial->workload();
  const Arena& arena = workload.runtime().heap.arena();
  const bool is_small = arena.reserved() <= largest_heap_moved && arena.pages() == Pages::small;
  if (is_warm_ || (is_small && arena.code().size == 0_B)) change_frames(arena, seed);
  if (is_warm_ || found.heaps == 1) return;
  // One thread does the same work on every heap, so only its first is checked.
  workload.skip_checksum();
  workload.set_verifying(workload.runtime().threads.size() > 1);
}

void Side::try_out(SlicePlan& plan, Bench& bench, Seconds for_ageing) {
  Workload& workload = trial->workload();
  const bool races = workload.runtime().threads.size() > 1;
  const Checksum checksum = trial->checksum();
  if (!races) found.checksum = checksum;
  found.sleeps = races || workload.kernel().rate();
  found.heap_bytes = workload.heap_bytes();

  const auto [filling, accesses] = trial->fill_caches(lines_in_caches(bench.host()));
  workload.set_verifying(false);
  const Operations timed = in_whole_cycles(filling, workload);
  const Trial::Effort before = trial->effort();
  const Seconds start = now();
  trial->run(timed);
  const Seconds with_pauses = (now() - start) / timed;
  const Seconds each = Seconds(trial->effort().time - before.time) /
                       (trial->effort().operations - before.operations);
  workload.set_verifying(true);

  Seconds slice = usual_slice;
  for (const OpenSource& open : bench.sources())
    slice = std::max<Seconds>(slice, open.source->shortest_region());
  const bool collection_rewarms =
      ages(workload.plan()) && (with_pauses - each) * workload.cycle() >= each * filling / 4;
  plan.collection_rewarms = plan.collection_rewarms && collection_rewarms;
  plan.rewarming = std::max(plan.rewarming, filling);
  // No shorter than the rewarming, which would otherwise take most of the time.
  plan.slice = std::max(
      {plan.slice, collection_rewarms ? 0 : filling, static_cast<Operations>(slice / each)});
  plan.in_a_millisecond = std::min(plan.in_a_millisecond, 1 + static_cast<Operations>(1ms / each));
  if (workload.pause_interval() && with_pauses > each * 2) {
    plan.affordable =
        std::min(plan.affordable,
                 forms_on_a_heap + static_cast<Operations>(most_pausing_in_a_slice / with_pauses));
  }
  plan.access_time = std::max(plan.access_time, with_pauses * filling / accesses);
  if (!ages(workload.plan())) return;
  const HeapNeeds& needs = workload.plan().needs;
  plan.ageing = std::min({plan.ageing, needs.initial * turnovers / needs.per_operation,
                          static_cast<Operations>(for_ageing / with_pauses)});
}

void Side::warm_up(const SlicePlan& plan) {
  if (is_warm_) return;
  Workload& workload = trial->workload();
  const Operations wanted = std::max(
      {scenario.warmup.value_or(0), plan.rewarming, ages(workload.plan()) ? plan.ageing : 0});
  const Operations done = trial->effort().operations / workload.runtime().threads.size();
  trial->run(wanted - std::min(wanted, done));
  trial->finish_cycle();
  workload.set_verifying(false);
  workload.take_collector_times();
}

void Side::finish_sample(bool may_keep_heap) {
  Workload& workload = trial->workload();
  const bool is_first = found.samples.size() == 1;
  if (const auto times = workload.take_collector_times(); !times.empty()) {
    const auto operations = times.size() * workload.cycle() * workload.runtime().threads.size();
    found.collector_ns.push_back(
        static_cast<double>(std::reduce(times.begin(), times.end()).count()) /
        static_cast<double>(operations));
  }
  // Reading the share takes long in a large heap.
  if (const Arena& arena = workload.runtime().heap.arena();
      is_first || arena.pages() == Pages::huge)
    found.huge_page_share = std::min(found.huge_page_share, arena.huge_page_share());
  // A barrier may go wrong only late in a run.
  if (std::has_single_bit(found.samples.size()) && (is_first || is_warm_) &&
      workload.pause_interval()) {
    workload.set_verifying(true);
    trial->finish_cycle();
    if (workload.restarts_phase()) trial->run(workload.cycle());
    workload.set_verifying(false);
  }
  if (!may_keep_heap || !ages(workload.plan())) trial.reset();
}

}  // namespace heapline::native
