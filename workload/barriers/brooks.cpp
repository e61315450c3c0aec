#include "workload/barriers/parts/region_tests.hpp"
#include "workload/barriers/parts/satb.hpp"
#include "workload/barriers/registry.hpp"

namespace heapline {
namespace {

// The word before each object points at its current copy. Reads may use either copy; a write
// makes the new one first. Lengths and classes never change, so they need no barrier.
class Brooks final : public Barrier {
 public:
  explicit Brooks(Runtime& runtime) : runtime_(runtime), state_(runtime), satb_(runtime, state_) {}

  Ref for_reading(HeapEmitter& e, const Ref& object) override {
    return object.fresh ? object : Ref(forwardee(e, object));
  }

  Ref for_writing(HeapEmitter& e, const Ref& object) override {
    writes_ = true;
    if (object.fresh) return object;
    Ref current(e.copy(object));
    const auto unstable = e.rarely(state_.has_any(e, 0xFF), SlowPath{"write-barrier"});
    e.assign(current, forwardee(e, object));
    e.leave_if(unstable, !state_.has_any(e, GcState::evacuating));
    e.leave_if(unstable, !in_collection_set(e, runtime_, current));
    const auto copy = [this](Thread& thread, std::uint64_t from, std::uint64_t) {
      return evacuate(thread, Address{from}).value();
    };
    e.call_runtime(SlowPath{"evacuation-call"}, copy, current, current);
    return current;
  }

  Ref load(HeapEmitter& e, const Slot& slot) override { return e.load_reference(slot); }

  void store(HeapEmitter& e, const Slot& slot, const Ref& value) override {
    satb_.before_store(e, slot);
    if (value.fresh) {
      e.store_reference(slot, value);
      return;
    }
    const Ref current(e.copy(value));
    {
      const auto not_null = e.when(!e.is_null(value));
      e.assign(current, forwardee(e, value));
    }
    e.store_reference(slot, current);
  }

  void catch_up(Port& /*port*/) override { satb_.flush(); }

  // Reads never copy, so a kernel that only reads would not feel the phase at all. It gets the
  // state that lasts until references are updated: all is copied, and reached through the
  // originals.
  void begin_period() override {
    const Heap& heap = runtime_.heap;
    if (runtime_.phase() != Phase::relocating || writes_ || heap.plan().allocates() ||
        runtime_.holds_phase()) {
      return;
    }
    Thread& thread = runtime_.threads[0];
    heap.for_each_object(thread.port, heap.old(), [&](const Object& object) {
      if (runtime_.relocation.in_collection_set(thread.port, object.address)) {
        evacuate(thread, object.address);
      }
    });
    runtime_.threads.update_roots([](Thread& holder, Address root) {
      return Address{holder.port.load<std::uint64_t>(root - Layout::forwarding_word_distance,
                                                     site::forwarding)};
    });
    runtime_.hold_phase();
  }

  std::vector<Address> take_remembered(Port& port) override {
    return scan_old_space(runtime_.heap, port);
  }

 private:
  static Value forwardee(HeapEmitter& e, const Ref& object) {
    const auto offset = -static_cast<std::int32_t>(Layout::forwarding_word_distance.count());
    return e.load(Width::w64, {object, offset}, site::forwarding);
  }

  Address evacuate(Thread& thread, Address object) {
    const auto publish = [&](Address copy) {
      const Address found{thread.port.compare_and_swap(object - Layout::forwarding_word_distance,
                                                       object.value(), copy.value(),
                                                       site::forwarding)};
      return found == object ? copy : found;
    };
    return runtime_.relocation.evacuate(thread, runtime_.objects().inspect(thread.port, object),
                                        publish);
  }

  Runtime& runtime_;
  GcState state_;
  Satb satb_;
  bool writes_ = false;
};

}  // namespace

const BarrierKind brooks_barrier{
    .name = "brooks",
    .summary = "Shenandoah up to JDK 12: a forwarding word before each object",
    .make = make_barrier<Brooks>,
    .marks = true,
    .relocates = true,
    .forwarding_word = true,
    .code_style = CodeStyle::shenandoah,
    .runtime_calls = RuntimeCalls::unless_idle,
    .marking_rule = MarkingRule::snapshot};

}  // namespace heapline
