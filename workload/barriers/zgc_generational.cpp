#include "workload/barriers/parts/forwarding_tables.hpp"
#include "workload/barriers/registry.hpp"

namespace heapline {
namespace {

// The colour is the low 16 bits of a stored pointer, and is shifted off before use. HotSpot patches
// the good colours into the code when they change; here they stay, and the slots turn stale.
class GenerationalZgc final : public Barrier {
 public:
  explicit GenerationalZgc(Runtime& runtime)
      : runtime_(runtime),
        store_buffer_(runtime.threads.reserve_field()),
        pushed_register_(runtime.threads.reserve_field()),
        tables_(runtime),
        remembered_(runtime.heap.arena(), runtime.heap.whole(), 8_B, site::remembered_set) {
    runtime.heap.objects().set_format(
        {.low_colour_bits = colour_bits,
         .resting_colour = runtime.phase() == Phase::relocating ? load_bad : load_good});
    for (Thread& thread : runtime.threads) {
      const Address buffer = runtime.heap.arena().carve(Bytes{cursor_offset} + 8_B);
      thread.port.store(thread.at(store_buffer_), buffer.value(), buffer_site_);
      thread.port.store<std::uint64_t>(buffer + Bytes{cursor_offset}, cursor_offset, buffer_site_);
    }
  }

  Ref load(HeapEmitter& e, const Slot& slot) override {
    const Value pointer = e.load(Width::w64, slot.memory, slot.site);
    {
      const auto bad = e.rarely(any_bits(pointer, e.colour(load_bad)), SlowPath{"bad-colour"});
      e.assign(pointer, e.load(Width::w64, slot.memory, site::heal));
      const auto slow = [this](Thread& thread, std::uint64_t stale, std::uint64_t at) {
        return heal(thread, stale, Address{at});
      };
      e.call_runtime(SlowPath{"heal"}, slow, pointer, pointer, e.address_of(slot.memory));
    }
    pointer >>= colour_bits;
    return Ref(pointer);
  }

  void store(HeapEmitter& e, const Slot& slot, const Ref& value) override {
    {
      const auto first_store = e.rarely(
          !any_bits(e.load(Width::w32, slot.memory, Site{"colour-test"}), e.colour(store_good)),
          SlowPath{"store-buffer"});
      buffer_store(e, slot);
    }
    e.store(Width::w64, slot.memory, value << colour_bits | e.colour(store_good | load_good),
            slot.site);
  }

  void catch_up(Port& /*port*/) override {
    for (Thread& thread : runtime_.threads) flush(thread);
  }

  // A young collection changes the good colour, so the next store to each slot is slow again.
  std::vector<Address> take_remembered(Port& port) override {
    std::vector<Address> slots;
    remembered_.drain(port, runtime_.heap.old(), [&](Address slot) {
      runtime_.objects().update_reference(port, slot, std::identity{});
      slots.push_back(slot);
    });
    return slots;
  }

  void begin_period() override { tables_.begin_period(); }

 private:
  static constexpr unsigned colour_bits = 16;
  static constexpr std::uint32_t store_good = 1U << 4;
  static constexpr std::uint32_t load_good = 1U << 12;
  static constexpr std::uint32_t load_bad = 1U << 13;
  // 32 entries of a slot and its old value, filled downward; the cursor follows them.
  static constexpr std::int32_t entry_size = 16;
  static constexpr std::int32_t cursor_offset = 32 * entry_size;

  void buffer_store(HeapEmitter& e, const Slot& slot) {
    const auto done = e.scope();
    const Value buffer = e.load_field(store_buffer_, Width::w64, buffer_site_);
    {
      const auto full = e.when(e.load(Width::w64, {buffer, cursor_offset}, buffer_site_) == 0);
      const auto flush_and_record = [this](Thread& thread, std::uint64_t at, std::uint64_t) {
        flush(thread);
        record(thread, Address{at}, thread.port.load<std::uint64_t>(Address{at}, buffer_site_));
        return 0;
      };
      e.call_runtime(SlowPath{"store-buffer-full"}, flush_and_record, {},
                     e.address_of(slot.memory));
      e.leave(done);
    }
    // HotSpot's stub has no free register here, and pushes one.
    e.store_field(pushed_register_, buffer, ir::spill_site);
    {
      const Value cursor = e.load(Width::w64, {buffer, cursor_offset}, buffer_site_) - entry_size;
      e.store(Width::w64, {buffer, cursor_offset}, cursor, buffer_site_);
      buffer += cursor;
    }
    e.store(Width::w64, {buffer, 0}, e.address_of(slot.memory), buffer_site_);
    e.store(Width::w64, {buffer, 8}, e.load(Width::w64, slot.memory, buffer_site_), buffer_site_);
    e.load_field(pushed_register_, Width::w64, ir::spill_site);
  }

  void flush(Thread& thread) {
    Port& port = thread.port;
    const Address buffer{port.load<std::uint64_t>(thread.at(store_buffer_), buffer_site_)};
    const Address end = buffer + Bytes{cursor_offset};
    for (Address entry = buffer + Bytes{port.load<std::uint64_t>(end, buffer_site_)}; entry < end;
         entry += Bytes{entry_size}) {
      const Address slot{port.load<std::uint64_t>(entry, buffer_site_)};
      record(thread, slot, port.load<std::uint64_t>(entry + 8_B, buffer_site_));
    }
    port.store<std::uint64_t>(end, cursor_offset, buffer_site_);
  }

  void record(Thread& thread, Address slot, std::uint64_t old_pointer) {
    const Address old = runtime_.objects().format().decode(old_pointer);
    if (old && runtime_.phase() == Phase::marking) runtime_.marking().mark(thread, old);
    if (!runtime_.heap.eden().contains(slot)) remembered_.claim(thread.port, slot);
    if (runtime_.phase() != Phase::idle) runtime_.rewind_later(thread, slot);
  }

  std::uint64_t heal(Thread& thread, std::uint64_t pointer, Address slot) {
    // The slot was read again, and another thread may have healed or overwritten it by then.
    if ((pointer & load_bad) == 0) return pointer;
    const Address object = tables_.relocate(thread, runtime_.objects().format().decode(pointer));
    const std::uint64_t healed = object.value() << colour_bits | load_good;
    thread.port.compare_and_swap(slot, pointer, healed, site::heal);
    runtime_.rewind_later(thread, slot);
    return healed;
  }

  Runtime& runtime_;
  Site buffer_site_{"store-buffer"};
  ThreadField store_buffer_, pushed_register_;
  ForwardingTables tables_;
  Bitmap remembered_;
};

}  // namespace

const BarrierKind zgc_generational_barrier{
    .name = "zgc-generational",
    .summary = "ZGC from JDK 21: colour tests on loads and stores, a store buffer",
    .make = make_barrier<GenerationalZgc>,
    .marks = true,
    .relocates = true,
    .needs_wide_references = true,
    .code_style = CodeStyle::zgc_generational,
    .marking_rule = MarkingRule::snapshot};

}  // namespace heapline
