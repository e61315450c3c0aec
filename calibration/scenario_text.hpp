#pragma once

#include <string_view>

#include "workload/scenario.hpp"

namespace heapline {

// From "pointer-chase bytes=4MiB barrier=brooks". Only for texts of the program's own.
Scenario scenario_from_text(std::string_view text);

}  // namespace heapline
