#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "workload/scenario.hpp"

namespace heapline {

// The state of the heap and the kernel after a number of operations. Equal in both arms.
struct Checksum {
  Operations operations = 0;
  std::uint64_t value = 0;

  bool operator==(const Checksum&) const = default;
};

// A scenario, built: its heap, its program, and the pauses between its operations. Both arms drive
// it the same way and differ only in what executes the program. Operations count for each thread.
class Workload {
 public:
  // Makes every thread run the program this many times.
  using Execute = std::function<void(Operations)>;

  explicit Workload(const Scenario& scenario, Backing backing = Backing::for_hardware);
  // With a barrier that stands in for the scenario's.
  Workload(const Scenario& scenario, const BarrierKind& barrier,
           Backing backing = Backing::for_hardware);

  [[nodiscard]] const ir::Program& program() const { return program_; }
  [[nodiscard]] const Kernel& kernel() const { return *blueprint_.kernel; }
  [[nodiscard]] Runtime& runtime() { return runtime_; }
  [[nodiscard]] Barrier& barrier() { return *barrier_; }
  [[nodiscard]] const HeapPlan& plan() const { return blueprint_.plan; }
  [[nodiscard]] Bytes heap_bytes() const { return heap_bytes_; }

  // The runtime's accesses go to `log` from now on.
  void report_to(AccessLog* log);

  // Pauses check the barrier's work against the heap, and throw ir::Fault if it has lost a
  // reference. The scan empties a real CPU's caches, so the native arm stops it while it measures.
  void set_verifying(bool verifying);

  // Pauses come at a fixed interval, short enough that eden can't fill in between; so generated
  // code needs no safepoints, and both arms pause after the same operations.
  void run(Operations operations, const Execute& execute);
  [[nodiscard]] std::optional<Operations> pause_interval() const { return pause_interval_; }
  // Operations from one collection to the next, else from pause to pause, else 1.
  [[nodiscard]] Operations cycle() const;

  // The same in steps, for counters that must leave pauses out: run up to the next pause, or the
  // end of the cycle, and make it; run a whole interval but not its pause; make that pause; and
  // then patch methods.
  void finish_interval(const Execute& execute);
  void finish_cycle(const Execute& execute);
  void run_interval(const Execute& execute);
  void pause_if_due(const std::function<void()>& after_restart = [] {});
  void patch_if_due();
  [[nodiscard]] bool restarts_phase() const { return runtime_.phase() != Phase::idle; }
  [[nodiscard]] bool patches_methods() const { return method_cycle_ != nullptr; }
  [[nodiscard]] std::chrono::nanoseconds patching_time() const { return patching_time_; }

  // Runs on, if it must, to the point where both arms take it.
  Checksum checksum(const Execute& execute);
  // For a heap whose twin has given it already, since it reads every object.
  void skip_checksum() { checksum_ = {}; }

  // What collections, and catching up with cards and buffers, took in each whole cycle since this
  // was last called. Empty if there has been no such work.
  std::vector<std::chrono::nanoseconds> take_collector_times() {
    return std::exchange(collector_times_, {});
  }

 private:
  void schedule(const Scenario& scenario);
  void begin_period();
  void settle();
  void collect();
  void refuse_if_lost(const std::optional<std::string>& finding) const;
  void as_collector(const std::function<void()>& work);
  void charge_to(Account account);

  Blueprint blueprint_;
  Runtime runtime_;
  std::unique_ptr<Barrier> barrier_;
  ir::Program program_;
  std::vector<ir::Register> variables_;
  Bytes heap_bytes_;

  std::optional<Operations> pause_interval_, collection_interval_;
  bool has_background_work_ = false, has_marking_to_verify_ = false, verifying_ = true;
  std::optional<MarkingSnapshot> snapshot_;  // if this period is being verified
  Operations next_snapshot_ = 0;
  MethodCycle* method_cycle_ = nullptr;
  Operations done_ = 0;
  bool pause_due_ = false, patch_due_ = false;
  std::chrono::nanoseconds patching_time_{};
  Checksum checksum_;
  Port collector_port_;
  AccessLog* log_ = nullptr;
  bool collector_works_ = false;
  std::chrono::nanoseconds collector_time_{};  // in this cycle
  std::vector<std::chrono::nanoseconds> collector_times_;
};

}  // namespace heapline
