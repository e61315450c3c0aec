#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "workload/barriers/heap_emitter.hpp"
#include "workload/gc/verification.hpp"

namespace heapline {

// A collector's barriers: the code around each reference access, the side structures that this
// code writes, and what the runtime does with them. Kernels never name a barrier. A barrier is
// made before the heap has objects, and takes its structures from the runtime's arena then.
class Barrier {
 public:
  virtual ~Barrier() = default;

  // Generated code. Each of the two includes the access itself.
  virtual Ref load(HeapEmitter& e, const Slot& slot) = 0;
  virtual void store(HeapEmitter& e, const Slot& slot, const Ref& value) = 0;

  // The object through which any field, primitive too, is read or written. It differs from the
  // one at hand only where the mutator may hold stale copies.
  virtual Ref for_reading(HeapEmitter& /*e*/, const Ref& object) { return object; }
  virtual Ref for_writing(HeapEmitter& /*e*/, const Ref& object) { return object; }

  // Before a collection: every old slot that points into eden, which the barrier then forgets.
  virtual std::vector<Address> take_remembered(Port& port) = 0;

  // At the end of each period: what a collector's background threads do with the barrier's
  // buffers and cards.
  virtual void catch_up(Port& /*port*/) {}
  // At the start of each period, with the phase rewound.
  virtual void begin_period() {}
};

// Whose way of visiting compiled methods a collector has.
enum class CodeStyle : std::uint8_t { serial, g1, shenandoah, zgc, zgc_generational };

// When a barrier's slow paths leave generated code.
enum class RuntimeCalls : std::uint8_t { never, unless_idle, in_any_phase };

struct BarrierKind {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Barrier> (*make)(Runtime&);
  bool marks = false;      // has a marking phase
  bool relocates = false;  // has a relocating phase
  bool forwarding_word = false;
  bool needs_wide_references = false;
  bool coloured_views = false;
  CodeStyle code_style = CodeStyle::serial;
  RuntimeCalls runtime_calls = RuntimeCalls::in_any_phase;
  MarkingRule marking_rule = MarkingRule::inferred;
};

template <class B>
std::unique_ptr<Barrier> make_barrier(Runtime& runtime) {
  return std::make_unique<B>(runtime);
}

// For a barrier that keeps no remembered set: searches the whole old space.
std::vector<Address> scan_old_space(const Heap& heap, Port& port);

}  // namespace heapline
