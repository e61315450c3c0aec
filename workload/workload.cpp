#include "workload/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "workload/gc/checksum.hpp"

namespace heapline {
namespace {

// The checksum is taken just past the first cycle, unless that is very short or very long.
constexpr Operations earliest_checksum = 10'000;
constexpr Operations latest_checksum = 200'000;
// Verifying a marking period copies the heap. After the first two, it is done only so often that an
// operation pays for this much of that.
constexpr Bytes verified_per_operation = 256_B;

}  // namespace

Workload::Workload(const Scenario& scenario, Backing backing)
    : Workload(scenario, barrier_named(scenario.parameters.word("barrier")), backing) {}

Workload::Workload(const Scenario& scenario, const BarrierKind& barrier, Backing backing)
    : blueprint_(scenario, barrier, backing),
      runtime_(blueprint_.plan, blueprint_.types),
      barrier_(barrier.make(runtime_)) {
  Kernel& kernel = *blueprint_.kernel;
  kernel.build(runtime_);
  Mutator mutator(runtime_, *barrier_, kernel.registers_saved());
  kernel.emit(mutator);
  program_ = mutator.code().finish();
  for (std::size_t i = 0; i < scenario.sites_apart.size(); ++i) {
    program_.instructions.at(scenario.sites_apart[i]).site = site_apart(i);
  }
  variables_ = mutator.variables();
  kernel.install(program_);
  method_cycle_ = kernel.method_cycle();
  has_background_work_ = runtime_.phase() != Phase::idle || mutator.stores_references() ||
                         blueprint_.plan.allocates() || method_cycle_ != nullptr;
  has_marking_to_verify_ = runtime_.phase() == Phase::marking && mutator.stores_references() &&
                           barrier.marking_rule != MarkingRule::none;
  schedule(scenario);

  heap_bytes_ = blueprint_.plan.needs.initial;
  if (blueprint_.settings.placement != Placement::allocation) {
    runtime_.collector.collect_fully(collector_port_);
    heap_bytes_ = runtime_.heap.old().size();
  }
  runtime_.relocation.choose_collection_set();
  begin_period();
}

void Workload::begin_period() {
  barrier_->begin_period();
  if (!verifying_ || !has_marking_to_verify_ || done_ < next_snapshot_) return;
  snapshot_.emplace(runtime_);
  if (done_ > 0) next_snapshot_ = done_ + runtime_.heap.old().size() / verified_per_operation;
}

void Workload::set_verifying(bool verifying) {
  verifying_ = verifying;
  next_snapshot_ = 0;
  if (!verifying) snapshot_.reset();
}

void Workload::refuse_if_lost(const std::optional<std::string>& finding) const {
  if (!finding) return;
  throw ir::Fault(fmt::format("the barrier {} lost a reference within {} operations: {}",
                              blueprint_.barrier.name, done_, *finding));
}

void Workload::schedule(const Scenario& scenario) {
  const Operations period = scenario.parameters.count("period");
  if (blueprint_.plan.allocates()) {
    const Operations per_eden = blueprint_.plan.operations_per_eden();
    const std::uint64_t pauses = (per_eden + period - 1) / period;
    pause_interval_ = per_eden / pauses;
    collection_interval_ = *pause_interval_ * pauses;
  } else if (method_cycle_ != nullptr) {
    pause_interval_ = 1;
  } else if (const std::optional<Operations> lap = kernel().lap()) {
    pause_interval_ = std::max<Operations>(1, period / *lap) * *lap;
  } else if (has_background_work_) {
    pause_interval_ = period;
  }
  const Operations earliest = std::max<Operations>(1, earliest_checksum / kernel().weight());
  checksum_.operations = std::clamp(cycle() + 2, earliest, latest_checksum);
  if (scenario.operations) {
    checksum_.operations =
        std::min(checksum_.operations, scenario.warmup.value_or(0) + *scenario.operations);
  }
  if (const auto fault = kernel().due_fault()) checksum_.operations = fault->within;
}

Operations Workload::cycle() const {
  return collection_interval_.value_or(pause_interval_.value_or(1));
}

void Workload::report_to(AccessLog* log) {
  log_ = log;
  collector_port_.report_to(log);
  for (Thread& thread : runtime_.threads) thread.port.report_to(log);
}

void Workload::run(Operations operations, const Execute& execute) {
  settle();
  for (const Operations end = done_ + operations; done_ < end;) {
    Operations stop = done_ < checksum_.operations ? std::min(end, checksum_.operations) : end;
    if (pause_interval_) stop = std::min(stop, (done_ / *pause_interval_ + 1) * *pause_interval_);
    execute(stop - done_);
    done_ = stop;
    pause_due_ = pause_interval_ && done_ % *pause_interval_ == 0;
    settle();
    if (done_ == checksum_.operations) {
      if (const auto fault = kernel().due_fault()) throw ir::Fault(fault->otherwise);
      checksum_.value = checksum_of(runtime_, variables_, program_.floats_in_use);
    }
  }
}

void Workload::finish_interval(const Execute& execute) {
  checksum(execute);
  const Operations interval = pause_interval_.value();
  run((interval - done_ % interval) % interval, execute);
}

void Workload::finish_cycle(const Execute& execute) {
  run((cycle() - done_ % cycle()) % cycle(), execute);
}

void Workload::run_interval(const Execute& execute) {
  execute(pause_interval_.value());
  done_ += *pause_interval_;
  pause_due_ = true;
}

void Workload::settle() {
  pause_if_due();
  patch_if_due();
}

Checksum Workload::checksum(const Execute& execute) {
  if (done_ < checksum_.operations) run(checksum_.operations - done_, execute);
  return checksum_;
}

void Workload::charge_to(Account account) {
  if (log_ != nullptr) log_->charge_to(account);
}

void Workload::as_collector(const std::function<void()>& work) {
  charge_to(Account::collector);
  const std::uint64_t accesses = collector_port_.accesses();
  const auto start = std::chrono::steady_clock::now();
  work();
  collector_works_ = collector_works_ || collector_port_.accesses() > accesses;
  collector_time_ += std::chrono::steady_clock::now() - start;
  charge_to(Account::uncounted);
}

void Workload::collect() {
  std::vector<Address> remembered;
  as_collector([&] { remembered = barrier_->take_remembered(collector_port_); });
  std::ranges::copy(runtime_.take_slots_written_in_copies(), std::back_inserter(remembered));
  if (verifying_) refuse_if_lost(find_unremembered(runtime_.heap, remembered));
  as_collector([&] {
    if (method_cycle_ != nullptr) {
      runtime_.collector.collect_fully(collector_port_);
    } else {
      runtime_.collector.collect(collector_port_, std::move(remembered));
    }
  });
  runtime_.relocation.choose_collection_set();
}

void Workload::pause_if_due(const std::function<void()>& after_restart) {
  if (!std::exchange(pause_due_, false) || !has_background_work_) return;
  as_collector([&] { barrier_->catch_up(collector_port_); });
  if (snapshot_) refuse_if_lost(snapshot_->find_unmarked(blueprint_.barrier.marking_rule));
  snapshot_.reset();
  Port unseen;
  runtime_.rewind_phase(unseen);
  after_restart();
  patch_due_ = method_cycle_ != nullptr;
  if (patch_due_ ? method_cycle_->moves_objects()
                 : collection_interval_ && done_ % *collection_interval_ == 0) {
    collect();
  }
  if (collector_works_ && done_ % cycle() == 0)
    collector_times_.push_back(std::exchange(collector_time_, {}));
  begin_period();
  charge_to(Account::mutator);
}

void Workload::patch_if_due() {
  if (!std::exchange(patch_due_, false)) return;
  charge_to(Account::patching);
  const auto start = std::chrono::steady_clock::now();
  method_cycle_->patch(collector_port_);
  patching_time_ += std::chrono::steady_clock::now() - start;
  charge_to(Account::mutator);
}

}  // namespace heapline
