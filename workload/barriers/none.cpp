#include "workload/barriers/registry.hpp"

namespace heapline {
namespace {

class NoBarrier final : public Barrier {
 public:
  explicit NoBarrier(Runtime& runtime) : heap_(runtime.heap) {}

  Ref load(HeapEmitter& e, const Slot& slot) override { return e.load_reference(slot); }

  void store(HeapEmitter& e, const Slot& slot, const Ref& value) override {
    e.store_reference(slot, value);
  }

  std::vector<Address> take_remembered(Port& port) override { return scan_old_space(heap_, port); }

 private:
  const Heap& heap_;
};

}  // namespace

// It takes every phase, and does nothing in any, so that it can be the baseline of each.
const BarrierKind no_barrier{.name = "none",
                             .summary = "Epsilon: the plain access",
                             .make = make_barrier<NoBarrier>,
                             .marks = true,
                             .relocates = true,
                             .runtime_calls = RuntimeCalls::never,
                             .marking_rule = MarkingRule::none};

}  // namespace heapline
