#pragma once

#include <algorithm>
#include <cstdint>

#include "workload/heap/port.hpp"
#include "workload/heap/sites.hpp"
#include "workload/heap/types.hpp"

namespace heapline {

// How a slot spells an address. Compression and both of ZGC's colourings are cases of it.
struct ReferenceFormat {
  Address base{};
  unsigned scale_shift = 0;            // the distance from `base` is stored in units of 2^this
  unsigned low_colour_bits = 0;        // colour below the address
  std::uint64_t high_colour_mask = 0;  // colour within it
  std::uint64_t resting_colour = 0;    // what the runtime writes, and the phase starts from

  [[nodiscard]] Address decode(std::uint64_t stored) const {
    const std::uint64_t bits = stored >> low_colour_bits;
    return bits == 0 ? Address{} : base + Bytes{(bits << scale_shift) & ~high_colour_mask};
  }
  [[nodiscard]] std::uint64_t encode(Address object) const {
    if (!object) return 0;
    return ((object - base).count() >> scale_shift << low_colour_bits) | resting_colour;
  }
};

namespace mark_word {
inline constexpr std::uint64_t unlocked = 0b01;
inline constexpr std::uint64_t forwarded = 0b11;
inline constexpr unsigned class_shift = 42;  // with compact headers

constexpr bool is_forwarded(std::uint64_t mark) { return (mark & forwarded) == forwarded; }
constexpr std::uint64_t forwarding_to(Address copy) { return copy.value() | forwarded; }
constexpr Address forwardee(std::uint64_t mark) { return Address{mark & ~forwarded}; }
}  // namespace mark_word

// What an object's header says.
struct Object {
  Address address;
  const Type* type;
  std::uint32_t length;  // 0 for an instance
  Bytes size;
};

// Reads and writes objects for the runtime. An object's block is its prefix and itself.
class Objects {
 public:
  Objects(const Types& types, const ReferenceFormat& format)
      : types_(types), layout_(types.layout()), format_(format) {}

  [[nodiscard]] const Types& types() const { return types_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const ReferenceFormat& format() const { return format_; }
  void set_format(const ReferenceFormat& format) { format_ = format; }

  [[nodiscard]] Address block_of(Address object) const { return object - layout_.prefix(); }
  [[nodiscard]] Address object_in(Address block) const { return block + layout_.prefix(); }
  [[nodiscard]] Address element_slot(Address array, std::uint64_t index) const {
    return array + layout_.array_base(FieldKind::reference) + slot_size() * index;
  }
  [[nodiscard]] std::uint64_t initial_mark(const Type& type) const;

  void write_header(Port& port, Address object, const Type& type, std::uint32_t length) const;
  [[gnu::always_inline]] Object inspect(Port& port, Address object) const {
    const bool needs_mark = layout_.kind.class_pointer == ClassPointer::in_mark;
    return inspect(port, object, needs_mark ? port.load<std::uint64_t>(object, site::header) : 0);
  }
  // For a caller that has read the mark: another thread may forward the object meanwhile.
  [[gnu::always_inline]] Object inspect(Port& port, Address object, std::uint64_t mark) const {
    const Type& type = types_[layout_.kind.class_pointer == ClassPointer::in_mark
                                  ? static_cast<std::uint32_t>(mark >> mark_word::class_shift)
                                  : port.load<std::uint32_t>(object + 8_B, site::header)];
    const std::uint32_t length =
        type.element ? port.load<std::uint32_t>(object + layout_.header(), site::header) : 0;
    return {object, &type, length, types_.size_of(type, length)};
  }
  // Copies the object to `block`, and gives its new address.
  Address move(Port& port, const Object& object, Address block) const;

  std::uint64_t load_stored(Port& port, Address slot, Site site) const {
    return layout_.kind.compressed_references ? port.load<std::uint32_t>(slot, site)
                                              : port.load<std::uint64_t>(slot, site);
  }
  Address load_reference(Port& port, Address slot, Site site = site::scan) const {
    return format_.decode(load_stored(port, slot, site));
  }
  void store_reference(Port& port, Address slot, Address object, Site site = site::scan) const;
  // Replaces the reference in `slot` by `map` of it, in the resting colour. Nulls aren't mapped.
  void update_reference(Port& port, Address slot, const auto& map) const {
    const std::uint64_t stored = load_stored(port, slot, site::scan);
    if (stored == 0) return;
    const Address before = format_.decode(stored);
    const Address after = before ? map(before) : before;
    if (format_.encode(after) != stored) store_reference(port, slot, after);
  }

  // Visits the addresses of an instance's reference fields, or of those of an array's reference
  // elements that lie in [from, to).
  void for_each_slot(const Object& object, const auto& visit, Address from = {},
                     Address to = Address{~std::uint64_t{0}}) const {
    for (const Bytes offset : object.type->reference_offsets) visit(object.address + offset);
    if (object.type->element != FieldKind::reference) return;
    const Bytes step = slot_size();
    const Address end = std::min(to, element_slot(object.address, object.length));
    for (Address slot = std::max(from, element_slot(object.address, 0)); slot < end; slot += step) {
      visit(slot);
    }
  }

 private:
  [[nodiscard]] Bytes slot_size() const { return layout_.size_of(FieldKind::reference); }
  void forward_to_self(Port& port, Address object) const;

  const Types& types_;
  Layout layout_;
  ReferenceFormat format_;
};

}  // namespace heapline
