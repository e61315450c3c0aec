#pragma once

#include "record/codec.hpp"

namespace heapline {

// The first class that each scenario's kernel declares, as its layout and barrier shape it:
// `shapes`, each once, and `of_scenario`, an index into them or null where there is nothing to
// draw. A shape has `text`, the `line` size, `parts`: {name, offset, bytes}, with offsets from the
// mark word, and `places`: {mark, is_split}, for each position that the object can take in a line.
Json object_shapes(const Run& run);

}  // namespace heapline
