#include "native/sitting.hpp"

#include <algorithm>
#include <ctime>
#include <numeric>

#include "native/stack_shift.hpp"

namespace heapline::native {
namespace {

using namespace std::chrono_literals;

// Short enough that a neighbour's spells fall on all sides alike.
constexpr Seconds usual_slice = 1ms;
constexpr Seconds shortest_standards = 2ms;
constexpr double standards_share_of_a_turn = 0.2;
constexpr std::uint64_t most_shift_in_huge_pages = 512, skipped_addresses_per_frame = 256;
constexpr Bytes most_stack_shift = 256_KiB;

// How many operations fit in the CPU's window changes in steps, and a few no-ops can cross one.
constexpr std::array<unsigned, forms_on_a_heap> no_ops_by_form{0, 0, 1, 1, 2, 3};

Seconds now() { return std::chrono::steady_clock::now().time_since_epoch(); }

Seconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::uint64_t lines_in_caches(const Machine& host) {
  const Cache& last = host.l3.value_or(host.l2.value_or(host.l1d.value()));
  return last.size.value / last.line.value;
}

// A cycle's patching is counted as a side of its own.
std::size_t counted_side(const Side& side, bool of_patching) {
  return 2 * side.number + (of_patching ? 1 : 0);
}

Operations in_whole_cycles(Operations at_least, const Workload& workload) {
  return (at_least + workload.cycle() - 1) / workload.cycle() * workload.cycle();
}

}  // namespace

Side::Side(std::size_t its_number, const Scenario& its_scenario)
    : number(its_number), scenario(its_scenario) {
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

Sitting::Sitting(const std::vector<Side*>& sides, Team& team, Bench& bench, std::uint64_t form_seed,
                 std::mt19937_64& random, SlicePlan& plan)
    : bench_(bench), random_(random), plan_(plan) {
  const Seconds start = now();
  std::vector<const ir::Program*> programs;
  for (Side* side : sides) {
    Seat& seat = seats_.emplace_back(*side);
    seat.refusals.resize(bench.sources().size());
    side->attempt([&] {
      // Or each heap would get the addresses and the frames that the last one gave back.
      const Bytes skipped = page_size(Pages::huge) * (1 + random() % most_shift_in_huge_pages);
      Arena shift({skipped, 0_B});
      shift.carve(skipped / skipped_addresses_per_frame);
      programs.push_back(&seat.trial.emplace(side->scenario, team).workload().program());
      warm_up(seat);
    });
  }
  if (!plan.padded) plan.padded = x86::shared_sites(programs);
  std::mt19937_64 seeds(form_seed);
  std::vector<x86::CodeForm> forms;
  forms.reserve(forms_on_a_heap);
  for (const unsigned no_ops : no_ops_by_form) forms.push_back({seeds(), no_ops, *plan.padded});
  for (Seat& seat : seats_) seat.side.attempt([&] { seat.clock.emplace(*seat.trial, forms); });
  building_ = now() - start;
}

// One thread does the same work on every heap, so only its first is checked.
void Sitting::warm_up(Seat& seat) {
  Trial& trial = *seat.trial;
  Workload& workload = trial.workload();
  Measurement& found = seat.side.found;
  const bool races = workload.runtime().threads.size() > 1;
  if (found.samples.empty()) {
    const Checksum checksum = trial.checksum();
    if (!races) found.checksum = checksum;
    found.sleeps = races || workload.kernel().rate();
    found.heap_bytes = workload.heap_bytes();
    extend_plan(seat);
  } else {
    workload.skip_checksum();
    workload.set_verifying(races);
  }
  trial.run(
      in_whole_cycles(std::max(seat.side.scenario.warmup.value_or(0), plan_.rewarming), workload));
  workload.set_verifying(false);
}

void Sitting::extend_plan(Seat& seat) {
  Trial& trial = *seat.trial;
  const auto [filling, accesses] = trial.fill_caches(lines_in_caches(bench_.host()));
  trial.workload().set_verifying(false);
  const Operations timed = in_whole_cycles(filling, trial.workload());
  const Trial::Effort before = trial.effort();
  const Seconds start = now();
  trial.run(timed);
  const Seconds with_pauses = (now() - start) / timed;
  const Seconds each =
      Seconds(trial.effort().time - before.time) / (trial.effort().operations - before.operations);
  Seconds slice = usual_slice;
  for (const OpenSource& open : bench_.sources())
    slice = std::max<Seconds>(slice, open.source->shortest_region());
  plan_.rewarming = std::max(plan_.rewarming, filling);
  // No shorter than the rewarming, which would otherwise take most of the time.
  plan_.slice = std::max({plan_.slice, filling, static_cast<Operations>(slice / each)});
  plan_.in_a_usual_slice =
      std::min(plan_.in_a_usual_slice, 1 + static_cast<Operations>(usual_slice / each));
  plan_.access_time = std::max(plan_.access_time, with_pauses * filling / accesses);
}

void Sitting::ask_sources(Seat& seat,
                          const std::function<void(CounterSource&, const Subject&)>& ask) {
  Subject subject = seat.trial->subject(plan_.slice);
  subject.access_time = plan_.access_time;
  for (std::size_t i = 0; i < bench_.sources().size(); ++i) {
    try {
      ask(*bench_.sources()[i].source, subject);
    } catch (const Unavailable& refusal) {
      for (std::size_t metric = 0; metric < metric_names().size(); ++metric)
        seat.refusals[i][static_cast<Metric>(metric)] = refusal.what();
    }
  }
}

void Sitting::take_turn(Seat& seat, const x86::CodeForm& counted_form, const FormOrder& order) {
  Trial& trial = *seat.trial;
  const std::size_t side = counted_side(seat.side, false);
  trial.use_form(counted_form);
  // The start of a long rewarming is enough for the TLBs, and a source may take the rest.
  const Operations first = std::min(plan_.rewarming, plan_.in_a_usual_slice);
  seat.clock->rewarm(first);
  Operations done = first;
  ask_sources(seat, [&](CounterSource& source, const Subject& subject) {
    if (source.take_rewarming_slice(side, subject)) done += subject.slice_operations;
  });
  if (done == first) seat.clock->rewarm(plan_.rewarming - first);
  ask_sources(seat, [&](CounterSource& source, const Subject& subject) {
    source.take_slice(side, subject);
    if (trial.workload().patches_methods())
      source.take_slice(counted_side(seat.side, true), trial.patching_subject());
  });
  // Another program, such as PCM, may just have run.
  if (done == first && !bench_.sources().empty()) seat.clock->rewarm(first);
  const Seconds start = now(), cpu_start = thread_cpu_time();
  seat.clock->take_slice(plan_.slice, order);
  seat.wall_time += now() - start;
  seat.cpu_time += thread_cpu_time() - cpu_start;
}

// Counters get a form without no-ops, which they would count as instructions.
void Sitting::run_round(Seconds for_standards) {
  const x86::CodeForm counted_form{random_()};
  FormOrder order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random_);
  std::vector<std::function<void()>> turns;
  for (Seat& seat : seats_)
    turns.emplace_back([&] { seat.side.attempt([&] { take_turn(seat, counted_form, order); }); });
  for (const OpenSource& open : bench_.sources()) {
    turns.emplace_back([&] {
      open.source->take_standards(std::chrono::ceil<std::chrono::nanoseconds>(for_standards));
    });
  }
  std::ranges::shuffle(turns, random_);
  with_stack_lowered(Bytes{random_()} % most_stack_shift, [&] {
    for (const auto& turn : turns) turn();
  });
}

void Sitting::take_samples(Seconds least, Seconds most) {
  Operations wanted = 0;
  for (const Seat& seat : seats_)
    wanted = std::max(wanted, seat.side.scenario.operations.value_or(0));
  const Seconds start = now(), length = std::clamp(building_, least, most);
  Seconds for_standards = shortest_standards;
  // In twos, since each form is timed in two halves.
  for (Operations rounds = 2;; rounds += 2) {
    for (int half = 0; half < 2; ++half) {
      const Seconds round_start = now();
      run_round(for_standards);
      const Seconds turn = (now() - round_start - for_standards) / std::ssize(seats_);
      for_standards = std::max(shortest_standards, turn * standards_share_of_a_turn);
    }
    const Seconds with_one_more = (now() - start) * (1 + 1.0 / static_cast<double>(rounds));
    if (with_one_more > length && rounds * plan_.slice >= wanted) break;
  }
  std::vector<std::map<std::size_t, Readings>> by_source;
  for (const OpenSource& open : bench_.sources()) by_source.push_back(open.source->take_readings());
  for (Seat& seat : seats_) seat.side.attempt([&] { record_sample(seat, by_source); });
}

void Sitting::record_sample(Seat& seat, std::vector<std::map<std::size_t, Readings>>& by_source) {
  Workload& workload = seat.trial->workload();
  Measurement& found = seat.side.found;
  const auto readings_of = [&](bool patching) {
    std::vector<Readings> all;
    for (std::size_t i = 0; i < by_source.size(); ++i) {
      all.push_back(std::move(by_source[i][counted_side(seat.side, patching)]));
      all.back().absent.insert(seat.refusals[i].begin(), seat.refusals[i].end());
    }
    return all;
  };
  Sample& sample = found.samples.emplace_back(seat.clock->timing(), readings_of(false));
  if (workload.patches_methods()) sample.patching = readings_of(true);
  found.cpu_shares.push_back(seat.cpu_time / seat.wall_time);
  if (const auto& times = workload.collector_times(); !times.empty()) {
    const auto operations = times.size() * workload.cycle() * workload.runtime().threads.size();
    found.collector_ns.push_back(
        static_cast<double>(std::reduce(times.begin(), times.end()).count()) /
        static_cast<double>(operations));
  }
  // Reading the share takes long in a large heap.
  if (workload.runtime().heap.arena().pages() == Pages::huge || found.samples.size() == 1) {
    found.huge_page_share =
        std::min(found.huge_page_share, workload.runtime().heap.arena().huge_page_share());
  }
  if (found.samples.size() == 1 && workload.pause_interval()) {
    // A barrier may go wrong only late in a run.
    workload.set_verifying(true);
    seat.trial->run(workload.cycle() + *workload.pause_interval());
  }
  seat.clock.reset();
  seat.trial.reset();
}

}  // namespace heapline::native
