#include <utility>

#include "workload/barriers/parts/card_table.hpp"
#include "workload/barriers/parts/region_tests.hpp"
#include "workload/barriers/parts/satb.hpp"
#include "workload/barriers/registry.hpp"

namespace heapline {
namespace {

// JEP 522. Refinement works on a table that no mutator writes, so the barrier needs no fence.
class G1TwoTables final : public Barrier {
 public:
  explicit G1TwoTables(Runtime& runtime)
      : runtime_(runtime),
        state_(runtime),
        satb_(runtime, state_),
        table_base_(runtime.threads.reserve_field()),
        first_(runtime.heap),
        second_(runtime.heap) {
    runtime.threads.set_field(table_base_, active_->biased_base().value());
  }

  Ref load(HeapEmitter& e, const Slot& slot) override { return e.load_reference(slot); }

  void store(HeapEmitter& e, const Slot& slot, const Ref& value) override {
    satb_.before_store(e, slot);
    e.store_reference(slot, value);

    const auto done = e.scope();
    e.leave_if(done, same_region(e, runtime_.heap, slot, value));
    e.leave_if(done, e.is_null(value));
    const Value card = precise_card_index(e, slot);
    card += e.load_field(table_base_, Width::w64, site::card_table_base);
    e.leave_if(done, e.load(Width::w8, {card}, site::card) != card::clean);
    e.note(SlowPath{"card-mark"});
    e.store(Width::w8, {card}, card::dirty, site::card);
  }

  void catch_up(Port& port) override {
    satb_.flush();
    std::swap(active_, idle_);
    runtime_.threads.set_field(table_base_, active_->biased_base().value());
    refine(port);
  }

  std::vector<Address> take_remembered(Port& port) override {
    return active_->take_young_references(port);
  }

 private:
  static constexpr std::uint8_t points_into_eden = 2;

  // Sweeps the idle table clean. Cards that point into eden move to the active one, and stay
  // marked until the next collection.
  void refine(Port& port) {
    const Heap& heap = runtime_.heap;
    std::vector<Address> young_references;
    idle_->sweep(port, heap.old(), [&](Address card, std::uint8_t value) {
      const AddressRange covered = idle_->covered_by(card);
      if (value == card::dirty) {
        young_references.clear();
        heap.find_young_references(port, covered, young_references);
        if (young_references.empty()) return;
      }
      port.store(active_->card_of(covered.start), points_into_eden, site::card);
    });
    idle_->sweep(port, runtime_.tlabs.taken(), [](Address, std::uint8_t) {});
  }

  Runtime& runtime_;
  GcState state_;
  Satb satb_;
  ThreadField table_base_;
  CardTable first_, second_;
  const CardTable* active_ = &first_;
  const CardTable* idle_ = &second_;
};

}  // namespace

const BarrierKind g1_two_tables_barrier{
    .name = "g1-two-tables",
    .summary = "G1 from JDK 26: SATB; filters and a conditional mark, no fence",
    .make = make_barrier<G1TwoTables>,
    .marks = true,
    .code_style = CodeStyle::g1,
    .runtime_calls = RuntimeCalls::unless_idle,
    .marking_rule = MarkingRule::snapshot};

}  // namespace heapline
