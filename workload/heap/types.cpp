#include "workload/heap/types.hpp"

#include <utility>

namespace heapline {

Type& Types::add() {
  Type& type = *types_.emplace_back(std::make_unique<Type>());
  type.id = static_cast<std::uint32_t>(types_.size());
  return type;
}

const Type& Types::instance(const std::vector<FieldKind>& fields) {
  return instance(fields, layout_.place(fields));
}

const Type& Types::instance(const std::vector<FieldKind>& fields, InstanceShape shape) {
  Type& type = add();
  type.fields = fields;
  type.shape = std::move(shape);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] == FieldKind::reference) type.reference_offsets.push_back(type.shape.offsets[i]);
  }
  return type;
}

const Type& Types::array(FieldKind element) {
  Type& type = add();
  type.element = element;
  return type;
}

}  // namespace heapline
