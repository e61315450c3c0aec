#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/units.hpp"

namespace heapline {

enum class FieldKind : std::uint8_t { byte1, byte2, byte4, byte8, reference };

enum class ClassPointer : std::uint8_t { in_mark, compressed, wide };

// One of JDK 25's object formats.
struct LayoutKind {
  std::string_view name;
  std::string_view summary;
  ClassPointer class_pointer;
  bool compressed_references;
};

inline constexpr std::array<LayoutKind, 5> layout_kinds{{
    {"compressed", "12-byte header, 4-byte references: HotSpot's default", ClassPointer::compressed,
     true},
    {"wide-refs", "12-byte header, 8-byte references", ClassPointer::compressed, false},
    {"wide", "16-byte header, 8-byte references", ClassPointer::wide, false},
    {"compact", "8-byte header, 4-byte references", ClassPointer::in_mark, true},
    {"compact-wide-refs", "8-byte header, 8-byte references", ClassPointer::in_mark, false},
}};

struct InstanceShape {
  std::vector<Bytes> offsets;  // in the order of declaration
  Bytes size;
};

// Offsets are from the object's address, which is its mark word's. Sizes are all that the object
// takes in the heap: the forwarding word and the padding too.
struct Layout {
  static constexpr Bytes forwarding_word_distance = 8_B;  // below the object's address

  LayoutKind kind = layout_kinds.front();
  Bytes alignment = 8_B;
  bool forwarding_word = false;

  // What lies before the object's address. A forwarding word costs a whole unit of alignment.
  [[nodiscard]] Bytes prefix() const { return forwarding_word ? alignment : 0_B; }
  // Also the offset of an array's length.
  [[nodiscard]] Bytes header() const {
    return 8_B + 4_B * static_cast<unsigned>(kind.class_pointer);
  }
  [[nodiscard]] Bytes size_of(FieldKind field) const {
    if (field == FieldKind::reference) return kind.compressed_references ? 4_B : 8_B;
    return Bytes{1U << static_cast<unsigned>(field)};
  }
  [[nodiscard]] Bytes array_base(FieldKind element) const {
    return align_up_to_power_of_two(header() + 4_B, size_of(element));
  }
  [[nodiscard]] Bytes array_size(FieldKind element, std::uint64_t length) const {
    return prefix() +
           align_up_to_power_of_two(array_base(element) + size_of(element) * length, alignment);
  }
  [[nodiscard]] InstanceShape place(const std::vector<FieldKind>& fields) const;
};

// Places the fields of a class after those of its superclasses. A copy carries on from where the
// original is, so one can be kept for each class.
class FieldPlacer {
 public:
  explicit FieldPlacer(const Layout& layout) : layout_(layout), end_(layout.header()) {}

  // The next subclass's own fields. Gives their offsets.
  std::vector<Bytes> add_class(const std::vector<FieldKind>& fields);
  // Bytes at the end that no later field may use.
  void pad(Bytes padding) { end_ = align_up(end_, 8_B) + padding; }
  // A java.lang.Class object holds its class's static fields after all its own, references first.
  void begin_statics() {
    gaps_.clear();
    end_ = align_up(end_, layout_.alignment);
    ends_with_reference_ = true;
  }
  [[nodiscard]] Bytes size() const { return layout_.prefix() + align_up(end_, layout_.alignment); }

 private:
  struct Gap {
    Bytes start, end;
  };

  Bytes place(FieldKind field);

  Layout layout_;
  std::vector<Gap> gaps_;  // in address order
  Bytes end_;
  bool ends_with_reference_ = false;
};

}  // namespace heapline
