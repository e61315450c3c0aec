#pragma once

#include "record/codec.hpp"

namespace heapline {

// The first class that each scenario's kernel declares, as its layout and barrier shape it:
// `shapes`, each once, and `of_scenario`, an index into them or null where there is nothing to
// draw. A shape has `what`, `alignment`, `start`, `size` unless it varies, and `parts`: {name,
// offset, bytes}. Offsets are from the mark word.
Json object_shapes(const Run& run);

}  // namespace heapline
