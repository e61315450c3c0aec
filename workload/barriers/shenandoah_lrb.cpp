#include "workload/barriers/shenandoah_lrb.hpp"

#include "workload/barriers/parts/region_tests.hpp"
#include "workload/barriers/registry.hpp"

namespace heapline {

Ref ShenandoahLrb::load(HeapEmitter& e, const Slot& slot) {
  Ref ref = e.load_reference(slot);
  const auto forwarding =
      e.rarely(state_.has_any(e, GcState::has_forwarded), SlowPath{"collection-set-test"});
  e.leave_if(forwarding, e.is_null(ref));
  e.leave_if(forwarding, !in_collection_set(e, runtime_, ref));
  const auto resolve_and_heal = [this](Thread& thread, std::uint64_t object, std::uint64_t at) {
    const Address copy = resolve(thread, Address{object});
    heal(thread, Address{at}, Address{object}, copy);
    return copy.value();
  };
  e.call_runtime(SlowPath{"heal"}, resolve_and_heal, ref, ref, e.address_of(slot.memory));
  return ref;
}

void ShenandoahLrb::store(HeapEmitter& e, const Slot& slot, const Ref& value) {
  satb_.before_store(e, slot);
  e.store_reference(slot, value);
}

Address ShenandoahLrb::resolve(Thread& thread, Address object) {
  Port& port = thread.port;
  const auto mark = port.load<std::uint64_t>(object, site::forwarding);
  if (mark_word::is_forwarded(mark)) return mark_word::forwardee(mark);
  const auto publish = [&](Address copy) {
    const std::uint64_t found =
        port.compare_and_swap(object, mark, mark_word::forwarding_to(copy), site::forwarding);
    return found == mark ? copy : mark_word::forwardee(found);
  };
  return runtime_.relocation.evacuate(thread, runtime_.objects().inspect(port, object, mark),
                                      publish);
}

// If the CAS fails, another thread has stored or healed, and its value is as good.
void ShenandoahLrb::heal(Thread& thread, Address slot, Address from, Address to) {
  const Objects& objects = runtime_.objects();
  const std::uint64_t stale = objects.format().encode(from);
  const std::uint64_t healed = objects.format().encode(to);
  if (objects.layout().kind.compressed_references) {
    thread.port.compare_and_swap(slot, static_cast<std::uint32_t>(stale),
                                 static_cast<std::uint32_t>(healed), site::heal);
  } else {
    thread.port.compare_and_swap(slot, stale, healed, site::heal);
  }
  runtime_.rewind_later(thread, slot);
}

std::vector<Address> ShenandoahLrb::take_remembered(Port& port) {
  return scan_old_space(runtime_.heap, port);
}

void ShenandoahLrb::catch_up(Port& /*port*/) { satb_.flush(); }

void ShenandoahLrb::begin_period() {
  runtime_.threads.update_roots([this](Thread& thread, Address root) {
    return runtime_.relocation.in_collection_set(thread.port, root) ? resolve(thread, root) : root;
  });
}

const BarrierKind shenandoah_lrb_barrier{
    .name = "shenandoah-lrb",
    .summary = "Shenandoah from JDK 13: a load-reference barrier, and SATB",
    .make = make_barrier<ShenandoahLrb>,
    .marks = true,
    .relocates = true,
    .code_style = CodeStyle::shenandoah,
    .runtime_calls = RuntimeCalls::unless_idle,
    .marking_rule = MarkingRule::snapshot};

}  // namespace heapline
