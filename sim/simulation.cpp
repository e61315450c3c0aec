#include "sim/simulation.hpp"

#include <functional>

#include "hwmodel/traits.hpp"
#include "sim/prediction.hpp"
#include "sim/time/pipeline.hpp"
#include "support/worker.hpp"

namespace heapline::sim {
namespace {

constexpr double stretches_for_a_time = 64, stretches_for_a_pace = 16;

}  // namespace

AddressSpace address_space_of(Workload& workload) {
  const Arena& arena = workload.runtime().heap.arena();
  return {arena.origin(), arena.view_span(), page_size(arena.pages()), arena.code()};
}

Access made_up_load(Address address) {
  static const Site site{"preload"};
  return {address, site, AccessKind::load, 8, 0};
}

Simulation::Simulation(Workload& workload, const Machine& machine, std::uint64_t seed,
                       Observer* observer)
    : workload_(workload),
      machine_(machine),
      seed_(seed),
      observer_(observer),
      footprint_(address_space_of(workload), machine.l1d.value().line.value),
      threads_(workload, *this, seed,
               std::min(64_B, machine.l1i.value_or(*machine.l1d).line.value)),
      is_pacing_(machine.l3 && machine.l3->lifetime > 0 && missing_speeds(machine).empty()) {
  require_room_for_engine(machine, address_space_of(workload), workload.runtime().threads.size());
  if (worker::has_spare_cpu) relay_.emplace(std::bind_front(&Simulation::finish_relayed, this));
  if (observer_ != nullptr) observer_->start(workload, address_space_of(workload));
}

Engine& Simulation::engine() {
  if (engine_) return *engine_;
  if (survey_ && done_ > 0) survey();
  return engine_.emplace(machine_, address_space_of(workload_), workload_.runtime().threads.size(),
                         seed_of_draw(seed_, frame_draw()));
}

void Simulation::survey_frames(std::optional<std::uint64_t> draw) {
  draw_ = draw;
  survey_.emplace(machine_, address_space_of(workload_), workload_.runtime().threads.size());
  const std::uint64_t weight = workload_.kernel().weight();
  to_survey_ = (survey_->length() + weight - 1) / weight;
}

const FrameSurvey& Simulation::survey() {
  if (to_survey_ == 0) return survey_.value();
  flush();
  to_survey_ = 0;
  survey_->conclude(done_ * workload_.runtime().threads.size(), seed_);
  if (!draw_ && engine_ && survey_->typical_draw() != 0)
    throw UntypicalFrames(survey_->typical_draw());
  if (!draw_) draw_ = survey_->typical_draw();
  return *survey_;
}

void Simulation::consume(std::span<const Access> batch, Account account) {
  if (account == Account::uncounted || batch.empty()) return;
  if (to_survey_ > 0 && account == Account::mutator) survey_->add(batch);
  if (is_passing_) return;
  if (skimming_ != nullptr) batch = skimming_->add(batch, account);
  if (account != Account::collector) footprint_.add(batch);
  if (skimming_ != nullptr) return;

  window_->accesses += batch.size();
  model(batch, account);
}

void Simulation::model(std::span<const Access> accesses, Account account) {
  if (!relay_ || is_recording_) {
    prefetches_.clear();
    engine_->replay(accesses, tally_of(account), is_recording_ ? &prefetches_ : nullptr);
    if (observer_ != nullptr) observer_->observe(accesses, engine_->outcomes(), account);
    if (is_recording_) recorder_->add(accesses, engine_->outcomes(), prefetches_);
    return;
  }
  Batch& batch = relay_->next(accesses, account);
  engine_->first_pass().run(batch);
  if (observer_ != nullptr) engine_->second_pass().run(batch, tally_of(account), nullptr);
}

// An observer has more to do than both passes, so it gets the second thread if there is one.
void Simulation::finish_relayed(Batch& batch, Account account) {
  if (observer_ != nullptr) return observer_->observe(batch.accesses, batch.outcomes, account);
  engine_->second_pass().run(batch, tally_of(account), nullptr);
}

void Simulation::catch_up() {
  flush();
  if (relay_) relay_->wait();
}

void Simulation::set_pace(Nanoseconds operation_time, Operations each_in_window) {
  if (window_->accesses == 0) return;
  engine().set_pace(operation_time * static_cast<double>(each_in_window) /
                    static_cast<double>(window_->accesses));
}

void Simulation::execute(Operations each) {
  if (const Operations surveyed = to_survey_; surveyed > 0 && surveyed <= each) {
    threads_(surveyed);
    done_ += surveyed;
    each -= surveyed;
    survey();
  }
  // Several threads would meet at the end of each part, which changes their order.
  constexpr Operations between_reports = 1U << 18;
  while (each > 0) {
    const Operations part =
        workload_.runtime().threads.size() > 1 ? each : std::min(each, between_reports);
    threads_(part);
    each -= part;
    done_ += part;
    if (to_survey_ > 0) to_survey_ -= part;
    if (planned_ > 0)
      worker::report_share_done(static_cast<double>(done_) / static_cast<double>(planned_));
  }
}

void Simulation::execute_and_record(Operations each) {
  while (each > 0) {
    const TimelineRecorder::Turn turn = recorder_->next_turn(each);
    each -= turn.operations;
    if (!turn.recorded) {
      execute(turn.operations);
      continue;
    }
    catch_up();
    recorder_->begin(position());
    is_recording_ = true;
    threads_.trace_into(&recorder_->trace());
    execute(turn.operations);
    flush();
    threads_.trace_into(nullptr);
    is_recording_ = false;
    recorder_->end(turn.operations);
    // The first window has no other to take its pace from.
    if (is_pacing_ && !operation_time_)
      set_pace(time_of(recorder_->so_far(), machine_), recorder_->done());
  }
}

double Simulation::instructions_per_operation() const {
  constexpr double usual = 32;
  if (done_ == 0) return usual * static_cast<double>(workload_.kernel().weight());
  return static_cast<double>(threads_.counts().instructions) /
         static_cast<double>(done_ * workload_.runtime().threads.size());
}

void Simulation::pass(Operations each) {
  is_passing_ = true;
  if (to_survey_ == 0) workload_.report_to(nullptr);
  workload_.run(each, std::bind_front(&Simulation::execute, this));
  flush();
  workload_.report_to(this);
  is_passing_ = false;
}

void Simulation::skim(Operations each, RecentLines& recent) {
  skimming_ = &recent;
  workload_.run(each, std::bind_front(&Simulation::execute, this));
  flush();
  skimming_ = nullptr;
}

void Simulation::preload(std::span<const Access> accesses) {
  constexpr std::size_t at_a_time = 1024;
  engine();
  for (std::size_t done = 0; done < accesses.size(); done += at_a_time)
    model(accesses.subspan(done, std::min(at_a_time, accesses.size() - done)), Account::uncounted);
}

void Simulation::preload(Address first, Bytes spacing, std::uint64_t count) {
  engine();
  for (std::uint64_t i = 0; i < count; ++i) record(made_up_load(first + spacing * i));
  catch_up();
}

void Simulation::open_window(Operations expected, bool with_timeline) {
  engine();
  catch_up();
  *window_ = {};
  before_window_ = {threads_.counts(), slow_paths(), paths_while_patching(),
                    workload_.runtime().collector.counts(), footprint_.lines()};
  footprint_.begin_window();
  if (!with_timeline && !is_pacing_) return;
  recorder_.emplace(workload_.runtime().heap.arena(), expected, instructions_per_operation(),
                    with_timeline ? stretches_for_a_time : stretches_for_a_pace);
}

const Simulation::Window& Simulation::extend_window(Operations each) {
  workload_.run(
      each,
      std::bind_front(recorder_ ? &Simulation::execute_and_record : &Simulation::execute, this));
  catch_up();

  Window& window = *window_;
  const Totals& before = before_window_;
  window.operations += each * workload_.runtime().threads.size();
  window.executed = threads_.counts() - before.executed;
  std::ranges::transform(slow_paths(), before.slow_paths, window.slow_paths.begin(), std::minus{});
  std::ranges::transform(paths_while_patching(), before.paths_while_patching,
                         window.paths_while_patching.begin(), std::minus{});
  const CollectionCounts& collections = workload_.runtime().collector.counts();
  window.collections = {collections.young - before.collections.young,
                        collections.full - before.collections.full};
  window.new_lines = footprint_.lines() - before.lines;
  return window;
}

void Simulation::expect_twice_as_many() {
  if (recorder_) recorder_->thin_out();
}

const Simulation::Window& Simulation::close_window() {
  Window& window = *window_;
  if (recorder_) window.timeline = recorder_->take();
  recorder_.reset();
  footprint_.end_window(window.operations);
  if (is_pacing_ && window.timeline.operations > 0)
    operation_time_ = time_of(window.timeline, machine_);
  if (operation_time_)
    set_pace(*operation_time_, window.operations / workload_.runtime().threads.size());
  return window;
}

const Simulation::Window& Simulation::run(Operations each, bool with_timeline) {
  open_window(each, with_timeline);
  extend_window(each);
  return close_window();
}

void Simulation::warm_up_for(Operations each) {
  const Operations first = is_pacing_ || operation_time_ ? 1024 : each;
  Operations done = 0;
  do {
    const Operations window = std::min(each - done, std::max(first, done));
    run(window);
    done += window;
  } while (done < each);
}

Checksum Simulation::checksum() {
  is_passing_ = true;
  return workload_.checksum(std::ref(threads_));
}

}  // namespace heapline::sim
