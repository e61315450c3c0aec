#pragma once

#include "workload/barriers/barrier.hpp"

namespace heapline::testing {

enum class Removed : std::uint8_t { nothing, load_barrier, store_barrier };

// The scenario's barrier, less a part.
class TamperedBarrier final : public Barrier {
 public:
  static BarrierKind kind_of(const BarrierKind& real, Removed removed) {
    next_real = &real;
    next_removed = removed;
    BarrierKind kind = real;
    kind.make = make_barrier<TamperedBarrier>;
    return kind;
  }

  explicit TamperedBarrier(Runtime& runtime) : runtime_(runtime), real_(next_real->make(runtime)) {}

  Ref load(HeapEmitter& e, const Slot& slot) override {
    if (removed_ != Removed::load_barrier) return real_->load(e, slot);
    return Ref(e.load_reference(slot) >> runtime_.objects().format().low_colour_bits);
  }

  void store(HeapEmitter& e, const Slot& slot, const Ref& value) override {
    if (removed_ != Removed::store_barrier) return real_->store(e, slot, value);
    const ReferenceFormat& format = runtime_.objects().format();
    e.store_reference(slot, format.low_colour_bits == 0
                                ? value
                                : Ref(value << format.low_colour_bits | format.resting_colour));
  }

  Ref for_reading(HeapEmitter& e, const Ref& object) override {
    return removed_ == Removed::load_barrier ? object : real_->for_reading(e, object);
  }
  Ref for_writing(HeapEmitter& e, const Ref& object) override {
    return real_->for_writing(e, object);
  }
  void catch_up(Port& port) override { real_->catch_up(port); }
  void begin_period() override { real_->begin_period(); }

  std::vector<Address> take_remembered(Port& port) override { return real_->take_remembered(port); }

 private:
  static inline const BarrierKind* next_real = nullptr;
  static inline Removed next_removed = Removed::nothing;

  Runtime& runtime_;
  std::unique_ptr<Barrier> real_;
  Removed removed_ = next_removed;
};

}  // namespace heapline::testing
