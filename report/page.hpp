#pragma once

#include "analysis/assessment.hpp"

namespace heapline {

// One page that works offline. Its scripts, in page/, draw what page/data.d.ts describes.
std::string page_of(const Assessment& all);

// Whether a file that starts so is such a page.
bool is_page(std::string_view start);

}  // namespace heapline
