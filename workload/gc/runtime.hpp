#pragma once

#include <optional>
#include <vector>

#include "workload/gc/collector.hpp"
#include "workload/gc/marking.hpp"
#include "workload/gc/relocation.hpp"

namespace heapline {

// All that a barrier's slow paths and a kernel's set-up work with.
//
// A phase would use itself up: once everything is marked, copied or healed, no slow path runs. So
// it is rewound every so many operations: marks are cleared, copies go back to their originals and
// healed slots turn stale again. That leaves the objects where every other barrier has them. It
// costs time for the work done; but where generated code may have stored a copy's address unseen,
// it has to search the whole heap.
class Runtime {
 public:
  Runtime(const HeapPlan& plan, const Types& types);

  Heap heap;
  Threads threads;
  Tlabs tlabs;
  Collector collector;
  Relocation relocation;
  // Set while the native arm takes the time: only then does a throttled kernel really wait.
  bool keeps_time = false;

  [[nodiscard]] Phase phase() const { return heap.plan().settings.phase; }
  [[nodiscard]] const Objects& objects() const { return heap.objects(); }
  // In the marking phase only.
  Marking& marking() { return marking_.value(); }

  // Rewinding will give the slot its resting colour and its original object again.
  void rewind_later(const Thread& thread, Address slot);
  // Says that generated code may store a copy's address in any slot, unseen by the runtime.
  void expect_unseen_stores() { unseen_stores_ = true; }
  // For a phase that nothing uses up: it is not rewound any more, so no collection may follow.
  void hold_phase() { held_ = true; }
  [[nodiscard]] bool holds_phase() const { return held_; }
  void rewind_phase(Port& port);
  // Old slots that point into eden, which barriers remembered under a copy's address.
  std::vector<Address> take_slots_written_in_copies();

 private:
  std::optional<Marking> marking_;
  ByThread<std::vector<Address>> slots_to_rewind_;
  std::vector<Address> written_in_copies_;
  bool unseen_stores_ = false;
  bool held_ = false;
};

}  // namespace heapline
