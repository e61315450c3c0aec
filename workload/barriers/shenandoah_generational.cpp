#include "workload/barriers/parts/card_table.hpp"
#include "workload/barriers/registry.hpp"
#include "workload/barriers/shenandoah_lrb.hpp"

namespace heapline {
namespace {

class ShenandoahGenerational final : public ShenandoahLrb {
 public:
  explicit ShenandoahGenerational(Runtime& runtime)
      : ShenandoahLrb(runtime), table_base_(runtime.threads.reserve_field()), cards_(runtime.heap) {
    runtime.threads.set_field(table_base_, cards_.biased_base().value());
  }

  void store(HeapEmitter& e, const Slot& slot, const Ref& value) override {
    ShenandoahLrb::store(e, slot, value);
    if (value.always_null) return;
    const Value card = imprecise_card_index(e, slot);
    card += e.load_field(table_base_, Width::w64, site::card_table_base);
    e.store(Width::w8, {card}, card::dirty, site::card);
  }

  std::vector<Address> take_remembered(Port& port) override {
    return cards_.take_young_references(port);
  }

 private:
  ThreadField table_base_;
  CardTable cards_;
};

}  // namespace

const BarrierKind shenandoah_generational_barrier{
    .name = "shenandoah-generational",
    .summary = "the same, and a card mark after each store",
    .make = make_barrier<ShenandoahGenerational>,
    .marks = true,
    .relocates = true,
    .code_style = CodeStyle::shenandoah,
    .runtime_calls = RuntimeCalls::unless_idle,
    .marking_rule = MarkingRule::snapshot};

}  // namespace heapline
