#include "workload/gc/verification.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace heapline {
namespace {

// By offsets, which are the same in both arms and in every run.
std::string slot_text(const Heap& heap, Address slot) {
  const Objects& objects = heap.objects();
  const auto offset_of = [&](Address address) { return (address - heap.whole().start).count(); };
  std::string text;
  Port unseen;
  heap.for_each_object(unseen, {heap.old().start, slot}, [&](const Object& holder) {
    if (objects.block_of(holder.address) + holder.size <= slot) return;
    const Address first = objects.element_slot(holder.address, 0);
    text = holder.type->element
               ? fmt::format("element {} of the array",
                             (slot - first) / objects.layout().size_of(FieldKind::reference))
               : fmt::format("the field at byte {} of the object", (slot - holder.address).count());
    text += fmt::format(" at {:#x}", offset_of(holder.address));
  });
  return fmt::format("the slot at heap offset {:#x} ({})", offset_of(slot), text);
}

}  // namespace

std::optional<std::string> find_unremembered(const Heap& heap, std::vector<Address> remembered) {
  if (!std::ranges::is_sorted(remembered)) std::ranges::sort(remembered);
  std::vector<Address> young = heap.young_references(), lost;
  if (!std::ranges::is_sorted(young)) std::ranges::sort(young);
  const std::size_t all = young.size();
  std::ranges::set_difference(young, remembered, std::back_inserter(lost));
  if (lost.empty()) return std::nullopt;
  return fmt::format(
      "{} points into eden and is not in its remembered set, which lacks {} of {} such slots; "
      "take_remembered must return them all",
      slot_text(heap, lost.front()), lost.size(), all);
}

MarkingSnapshot::MarkingSnapshot(Runtime& runtime)
    : runtime_(runtime),
      old_(runtime.heap.old()),
      bytes_(old_.start.as<std::uint8_t>(), old_.end.as<std::uint8_t>()) {
  runtime.threads.update_roots([&](Thread&, Address root) { return roots_.emplace_back(root); });
  std::ranges::sort(roots_);
}

void MarkingSnapshot::for_each_change(const auto& visit) const {
  const Objects& objects = runtime_.objects();
  const auto in_snapshot = [&](Address at) {
    return Address::of(bytes_.data()) + (at - old_.start);
  };
  Port unseen;
  runtime_.heap.for_each_object(unseen, old_, [&](const Object& object) {
    const Address block = objects.block_of(object.address);
    if (std::memcmp(block.as<void>(), in_snapshot(block).template as<void>(),
                    object.size.count()) == 0)
      return;
    objects.for_each_slot(object, [&](Address slot) {
      const Address before = objects.load_reference(unseen, in_snapshot(slot));
      const Address now = objects.load_reference(unseen, slot);
      if (before != now) visit(slot, before, now);
    });
  });
}

std::optional<std::string> MarkingSnapshot::find_unmarked(MarkingRule rule) const {
  const Marking& marking = runtime_.marking();
  Port unseen;
  // The marker starts from the roots, so it has those whatever the barrier does.
  const auto is_lost = [&](Address object) {
    return object && !marking.is_marked(unseen, object) &&
           !std::ranges::binary_search(roots_, object);
  };
  std::optional<Address> lost_old_value, lost_new_value;  // the first slot of each kind
  std::vector<Address> overwritten;
  for_each_change([&](Address slot, Address before, Address now) {
    overwritten.push_back(before);
    if (!lost_old_value && is_lost(before)) lost_old_value = slot;
    if (!lost_new_value && old_.contains(now) && is_lost(now)) lost_new_value = slot;
  });
  if (rule == MarkingRule::inferred && lost_old_value) {
    std::ranges::sort(overwritten);
    const auto is_other = [&](Address object) {
      return old_.contains(object) && !std::ranges::binary_search(overwritten, object);
    };
    for (const Thread& thread : runtime_.threads) {
      if (std::ranges::any_of(marking.marked_by(thread), is_other)) rule = MarkingRule::insertion;
    }
  }
  const bool by_insertion = rule == MarkingRule::insertion;
  const std::optional<Address> slot = by_insertion ? lost_new_value : lost_old_value;
  if (!slot) return std::nullopt;
  return fmt::format(
      "{} changed while marking, and the object that it {} was never marked; pass that to "
      "runtime.marking().mark, or give the barrier another marking_rule",
      slot_text(runtime_.heap, *slot), by_insertion ? "now holds" : "held");
}

}  // namespace heapline
