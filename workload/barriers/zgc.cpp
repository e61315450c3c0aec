#include "workload/barriers/parts/forwarding_tables.hpp"
#include "workload/barriers/registry.hpp"

namespace heapline {
namespace {

// A pointer's colour is one address bit, and the heap is mapped at all three colours. Only the good
// colour is dereferenced. Each marking takes the other marked colour, which leaves the TLBs cold.
class Zgc final : public Barrier {
 public:
  explicit Zgc(Runtime& runtime)
      : runtime_(runtime),
        marked0_(runtime.heap.arena().view_span().count()),
        marked1_(marked0_ << 1),
        remapped_(marked0_ << 2),
        good_(remapped_),
        bad_mask_(runtime.threads.reserve_field()),
        tables_(runtime) {
    runtime.heap.objects().set_format(
        {.base = Address{remapped_},
         .high_colour_mask = marked0_ | marked1_ | remapped_,
         .resting_colour = runtime.phase() == Phase::relocating ? marked0_ : remapped_});
    if (runtime.phase() != Phase::marking) return;
    for (const std::uint64_t colour : {marked0_, marked1_}) runtime.heap.commit(view(colour));
  }

  Ref load(HeapEmitter& e, const Slot& slot) override {
    Ref ref = e.load_reference(slot);
    const auto bad = e.rarely(any_bits(ref, e.load_field(bad_mask_, Width::w64, Site{"bad-mask"})),
                              SlowPath{"bad-colour"});
    const auto slow = [this](Thread& thread, std::uint64_t pointer, std::uint64_t at) {
      return heal(thread, pointer, Address{at});
    };
    e.call_runtime(SlowPath{"heal"}, slow, ref, ref, e.address_of(slot.memory));
    return ref;
  }

  void store(HeapEmitter& e, const Slot& slot, const Ref& value) override {
    e.store_reference(slot, value);
  }

  std::vector<Address> take_remembered(Port& port) override {
    return scan_old_space(runtime_.heap, port);
  }

  void begin_period() override {
    if (runtime_.phase() == Phase::marking) good_ = good_ == marked0_ ? marked1_ : marked0_;
    runtime_.threads.set_field(bad_mask_, (marked0_ | marked1_ | remapped_) ^ good_);
    runtime_.threads.use_view(view(good_));
    runtime_.tlabs.follow_view();
    tables_.begin_period();
  }

 private:
  [[nodiscard]] Address view(std::uint64_t colour) const {
    return runtime_.heap.arena().origin() + Bytes{colour};
  }

  std::uint64_t heal(Thread& thread, std::uint64_t pointer, Address slot) {
    Address object = runtime_.objects().format().decode(pointer);
    if (runtime_.phase() == Phase::marking) runtime_.marking().mark(thread, object);
    if (runtime_.phase() == Phase::relocating) object = tables_.relocate(thread, object);
    const std::uint64_t healed = runtime_.threads.to_register(object);
    thread.port.compare_and_swap(slot, pointer, healed, site::heal);
    runtime_.rewind_later(thread, runtime_.heap.arena().canonical(slot));
    return healed;
  }

  Runtime& runtime_;
  std::uint64_t marked0_, marked1_, remapped_, good_;
  ThreadField bad_mask_;
  ForwardingTables tables_;
};

}  // namespace

const BarrierKind zgc_barrier{
    .name = "zgc",
    .summary = "ZGC with one generation: coloured pointers, tested on each load",
    .make = make_barrier<Zgc>,
    .marks = true,
    .relocates = true,
    .needs_wide_references = true,
    .coloured_views = true,
    .code_style = CodeStyle::zgc,
    .runtime_calls = RuntimeCalls::unless_idle,
    .marking_rule = MarkingRule::insertion};

}  // namespace heapline
