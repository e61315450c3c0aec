#include "workload/heap/objects.hpp"

namespace heapline {

std::uint64_t Objects::initial_mark(const Type& type) const {
  const bool holds_class = layout_.kind.class_pointer == ClassPointer::in_mark;
  return mark_word::unlocked | (holds_class ? std::uint64_t{type.id} << mark_word::class_shift : 0);
}

void Objects::forward_to_self(Port& port, Address object) const {
  if (!layout_.forwarding_word) return;
  port.store(object - Layout::forwarding_word_distance, object.value(), site::forwarding);
}

void Objects::write_header(Port& port, Address object, const Type& type,
                           std::uint32_t length) const {
  forward_to_self(port, object);
  port.store(object, initial_mark(type), site::header);
  if (layout_.kind.class_pointer != ClassPointer::in_mark) {
    port.store(object + 8_B, type.id, site::header);
  }
  if (type.element) port.store(object + layout_.header(), length, site::header);
}

Address Objects::move(Port& port, const Object& object, Address block) const {
  const Address moved = object_in(block);
  if (moved == object.address) return moved;
  port.copy(moved, object.address, object.size - layout_.prefix(), site::copy);
  forward_to_self(port, moved);
  return moved;
}

void Objects::store_reference(Port& port, Address slot, Address object, Site site) const {
  const std::uint64_t stored = format_.encode(object);
  if (layout_.kind.compressed_references) {
    port.store(slot, static_cast<std::uint32_t>(stored), site);
  } else {
    port.store(slot, stored, site);
  }
}

}  // namespace heapline
