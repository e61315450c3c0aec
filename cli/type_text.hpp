#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workload/heap/layout.hpp"

namespace heapline {

// A class as the user describes it.
struct DescribedType {
  std::vector<std::string> names;
  std::vector<FieldKind> fields;        // an array's one: its element
  std::optional<std::uint32_t> length;  // set for arrays
};

// "b:byte,l:long,r:ref" or "ref[16]". No text, or "Object", is a class with no fields.
DescribedType parse_type(std::string_view text);

}  // namespace heapline
