#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "workload/heap/layout.hpp"

namespace heapline {

// A class, laid out.
struct Type {
  std::uint32_t id = 0;              // what headers hold in place of a class pointer
  std::optional<FieldKind> element;  // set for arrays
  std::vector<FieldKind> fields;
  InstanceShape shape;
  std::vector<Bytes> reference_offsets;
};

// A scenario's classes. References to them stay valid.
class Types {
 public:
  explicit Types(const Layout& layout) : layout_(layout) {}

  [[nodiscard]] const Layout& layout() const { return layout_; }
  const Type& instance(const std::vector<FieldKind>& fields);
  // For a class with superclasses, whose fields a FieldPlacer has placed.
  const Type& instance(const std::vector<FieldKind>& fields, InstanceShape shape);
  const Type& array(FieldKind element);
  // Ids go from 1 to this.
  [[nodiscard]] std::uint32_t count() const { return static_cast<std::uint32_t>(types_.size()); }
  const Type& operator[](std::uint32_t id) const { return *types_[id - 1]; }

  // `length` matters for arrays only.
  [[nodiscard]] Bytes size_of(const Type& type, std::uint64_t length = 0) const {
    return type.element ? layout_.array_size(*type.element, length) : type.shape.size;
  }

 private:
  Type& add();

  Layout layout_;
  std::vector<std::unique_ptr<Type>> types_;
};

}  // namespace heapline
