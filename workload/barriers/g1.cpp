#include "workload/barriers/parts/card_table.hpp"
#include "workload/barriers/parts/region_tests.hpp"
#include "workload/barriers/parts/satb.hpp"
#include "workload/barriers/registry.hpp"

namespace heapline {
namespace {

class G1 final : public Barrier {
 public:
  explicit G1(Runtime& runtime)
      : heap_(runtime.heap),
        state_(runtime),
        satb_(runtime, state_),
        cards_(runtime.heap),
        dirty_cards_(
            runtime,
            {.entries = 256,
             .site = Site{"dirty-card-queue"},
             .buffer_full = SlowPath{"dirty-card-buffer-full"},
             .reads_entries = false},
            [this](Thread& thread, Address card) { backlog_[thread.number].push_back(card); }),
        backlog_(runtime.threads.size()),
        remembered_(runtime.heap.arena(), heap_.whole(), card_size, site::remembered_set) {
    cards_.fill(heap_.eden(), young_card);
  }

  Ref load(HeapEmitter& e, const Slot& slot) override { return e.load_reference(slot); }

  void store(HeapEmitter& e, const Slot& slot, const Ref& value) override {
    satb_.before_store(e, slot);
    e.store_reference(slot, value);
    after_store(e, slot, value);
  }

  void catch_up(Port& port) override {
    satb_.flush();
    dirty_cards_.take_in_place();
    refine(port);
  }

  std::vector<Address> take_remembered(Port& port) override {
    dirty_cards_.drain();
    refine(port);
    std::vector<Address> slots;
    remembered_.drain(port, heap_.old(), [&](Address start) {
      heap_.find_young_references(port, {start, start + card_size}, slots);
    });
    return slots;
  }

 private:
  static constexpr std::uint8_t young_card = 2;

  // The fence orders the reference store before the second read of the card. Without it,
  // refinement could clean the card and scan it too early to see the new reference.
  void after_store(HeapEmitter& e, const Slot& slot, const Ref& value) {
    const auto done = e.scope();
    e.leave_if(done, same_region(e, heap_, slot, value));
    e.leave_if(done, e.is_null(value));
    const Value card = precise_card_index(e, slot) + cards_.biased_base();
    const auto old =
        e.rarely(e.load(Width::w8, {card}, site::card) != young_card, SlowPath{"old-card"});
    e.store_load_fence();
    e.leave_if(old, e.load(Width::w8, {card}, site::card) == card::dirty);
    e.note(SlowPath{"card-mark"});
    e.store(Width::w8, {card}, card::dirty, site::card);
    dirty_cards_.enqueue(e, card);
  }

  // Cleans the cards that threads have handed over, and remembers those that point into eden.
  void refine(Port& port) {
    std::vector<Address> young_references;
    for (std::vector<Address>& cards : backlog_) {
      for (const Address card : cards) {
        port.store(card, card::clean, site::card);
        young_references.clear();
        heap_.find_young_references(port, cards_.covered_by(card), young_references);
        if (!young_references.empty()) remembered_.claim(port, cards_.covered_by(card).start);
      }
      cards.clear();
    }
  }

  const Heap& heap_;
  GcState state_;
  Satb satb_;
  CardTable cards_;
  ThreadQueue dirty_cards_;
  ByThread<std::vector<Address>> backlog_;
  Bitmap remembered_;
};

}  // namespace

const BarrierKind g1_barrier{.name = "g1",
                             .summary = "G1 up to JDK 25: SATB; filters, a fence and a card queue",
                             .make = make_barrier<G1>,
                             .marks = true,
                             .code_style = CodeStyle::g1,
                             .marking_rule = MarkingRule::snapshot};

}  // namespace heapline
