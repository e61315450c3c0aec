#pragma once

#include <chrono>
#include <deque>
#include <functional>

#include "native/team.hpp"
#include "native/trail.hpp"
#include "workload/workload.hpp"
#include "workload/x86/compiled_program.hpp"

namespace heapline::native {

// A scenario with a heap of its own, running on a team's CPUs.
class Trial {
 public:
  // Runs some operations of one thread, on that thread.
  using Step = std::function<void(Thread&, Operations)>;

  // Summed over the threads, with the pauses left out.
  struct Effort {
    std::chrono::nanoseconds time{};
    Operations operations = 0;

    Effort& operator+=(const Effort& more) {
      return *this = {time + more.time, operations + more.operations};
    }
  };

  // The team has at least as many members as the scenario has threads.
  Trial(const Scenario& scenario, Team& team);

  [[nodiscard]] Workload& workload() { return workload_; }
  [[nodiscard]] const x86::CompiledProgram& code() const { return *code_; }
  [[nodiscard]] const Effort& effort() const { return effort_; }

  // For all that runs without a step of its own, from now on.
  void use_form(const x86::CodeForm& form);

  void run(Operations each) { workload_.run(each, execute_); }
  void run(Operations each, const Step& step);
  void finish_cycle() { workload_.finish_cycle(execute_); }
  Checksum checksum() { return workload_.checksum(execute_); }

  // Runs until the kernel has nearly stopped finding new lines, or has found more than the caches
  // hold.
  struct Filling {
    Operations operations;
    std::uint64_t accesses;  // of one thread's generated code
  };
  Filling fill_caches(std::uint64_t cache_lines);

  // The whole cycles that come nearest to `each` operations.
  [[nodiscard]] Operations slice_of(Operations each) const;
  // Each interval between pauses starts with the caches as they would be had the phase not been
  // restarted.
  void run_slice(Operations each, const Step& step);

  // Its region is `each` operations; or, if the workload pauses, those between two pauses.
  Subject subject(Operations each);
  // Its region is one cycle's work on the methods.
  Subject patching_subject();

 private:
  void execute(Operations each, const Step& step);
  void on_each_thread(const std::function<void(Thread&)>& task);
  void prepare_interval();
  [[nodiscard]] std::vector<Worker> workers();

  Team& team_;
  Workload workload_;
  std::optional<x86::CompiledProgram> code_;
  std::deque<Trail> trails_;  // by thread
  Workload::Execute execute_;
  Effort effort_;
  std::size_t intervals_prepared_ = 0;
};

}  // namespace heapline::native
