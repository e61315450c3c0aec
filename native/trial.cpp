#include "native/trial.hpp"

#include <atomic>
#include <bit>
#include <vector>

namespace heapline::native {

Trial::Trial(const Scenario& scenario, Team& team)
    : team_(team),
      workload_(scenario),
      code_(workload_.program()),
      execute_([this](Operations each) {
        execute(each, [this](Thread& thread, Operations operations) {
          code_->run(thread.number, thread.context, operations);
        });
      }) {
  const Arena& arena = workload_.runtime().heap.arena();
  arena.allow_execution();
  while (trails_.size() < workload_.runtime().threads.size())
    trails_.emplace_back(workload_.program(), arena);
}

void Trial::use_form(const x86::CodeForm& form) {
  code_.emplace(workload_.program(), x86::Options{.form = form});
}

// Waking takes longer than a short slice does, so the threads then wait for each other.
void Trial::on_each_thread(const std::function<void(Thread&)>& task) {
  Threads& threads = workload_.runtime().threads;
  if (threads.size() == 1) return task(threads[0]);
  std::atomic<std::size_t> awake = 0;
  team_.each([&](std::size_t number) {
    if (number >= threads.size()) return;
    for (++awake; awake < threads.size();) std::this_thread::yield();
    task(threads[number]);
  });
}

void Trial::execute(Operations each, const Step& step) {
  std::vector<std::chrono::nanoseconds> times(workload_.runtime().threads.size());
  on_each_thread([&](Thread& thread) {
    const auto start = std::chrono::steady_clock::now();
    step(thread, each);
    times[thread.number] = std::chrono::steady_clock::now() - start;
  });
  for (const std::chrono::nanoseconds time : times) effort_ += {time, each};
}

void Trial::run(Operations each, const Step& step) {
  workload_.run(each, [&](Operations part) { execute(part, step); });
}

Trial::Filling Trial::fill_caches(std::uint64_t cache_lines) {
  // A code heap's accesses are not followed, but one operation goes through its methods.
  if (!workload_.program().methods.empty()) return {1, 1};
  constexpr double still_growing = 1.1;
  std::uint64_t accesses = 0;
  for (Operations done = 0, next = 1;; next = done) {
    const auto before = static_cast<double>(trails_[0].lines());
    run(next, [&](Thread& thread, Operations operations) {
      const std::uint64_t made = trails_[thread.number].follow(thread, operations);
      if (thread.number == 0) accesses += made;
    });
    done += next;
    const bool has_stopped = accesses >= Trail::most_accesses / 64 &&
                             static_cast<double>(trails_[0].lines()) < still_growing * before;
    if (has_stopped || trails_[0].lines() >= cache_lines ||
        std::max(accesses, done) >= Trail::most_accesses)
      return {done, std::max<std::uint64_t>(1, accesses)};
  }
}

// Restarting a phase evicts the mutator's lines, as no JVM does. So one more interval is run to
// learn which lines those are, and they are read again after the restart. Where a collection
// follows each restart, it is the collection that decides what the caches hold.
void Trial::prepare_interval() {
  workload_.finish_interval(execute_);
  const bool collects = workload_.plan().allocates();
  if (!workload_.restarts_phase() || !workload_.program().methods.empty() ||
      (collects && workload_.cycle() == workload_.pause_interval()))
    return;
  // Or the same intervals of each cycle would always be the ones left out.
  if (collects && std::popcount(++intervals_prepared_) % 2 == 0) run(*workload_.pause_interval());
  workload_.run_interval([&](Operations each) {
    execute(each, [&](Thread& thread, Operations operations) {
      trails_[thread.number].follow(thread, operations);
    });
  });
  workload_.pause_if_due(
      [&] { on_each_thread([&](Thread& thread) { trails_[thread.number].retrace(); }); });
}

Operations Trial::slice_of(Operations each) const {
  const Operations cycle = workload_.cycle();
  return std::max<Operations>(1, (each + cycle / 2) / cycle) * cycle;
}

void Trial::run_slice(Operations each, const Step& step) {
  const std::optional<Operations> interval = workload_.pause_interval();
  if (!interval) return run(each, step);
  for (Operations done = 0; done < slice_of(each); done += *interval) {
    prepare_interval();
    workload_.run_interval([&](Operations part) { execute(part, step); });
  }
}

std::vector<Worker> Trial::workers() {
  std::vector<Worker> own = team_.workers();
  own.resize(workload_.runtime().threads.size());
  return own;
}

Subject Trial::subject(Operations each) {
  const auto interval = workload_.pause_interval();
  Subject subject{.workers = workers(),
                  .run_region = [this, each] { run(each); },
                  .region_operations = interval.value_or(each) * workload_.runtime().threads.size(),
                  .trial = this,
                  .slice_operations = each};
  if (interval) {
    subject.prepare_region = [this] { prepare_interval(); };
    subject.run_region = [this] { workload_.run_interval(execute_); };
  }
  return subject;
}

Subject Trial::patching_subject() {
  return {.workers = workers(),
          .prepare_region =
              [this] {
                workload_.finish_interval(execute_);
                workload_.run_interval(execute_);
                workload_.pause_if_due();
              },
          .run_region = [this] { workload_.patch_if_due(); },
          .region_operations = 1,
          .trial = this};
}

}  // namespace heapline::native
