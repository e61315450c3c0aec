#pragma once

#include "hwmodel/machine.hpp"
#include "workload/scenario.hpp"

namespace heapline {

// From "pointer-chase bytes=4MiB barrier=brooks". Only for texts of the program's own.
Scenario scenario_from_text(std::string_view text);

// Every barrier, and every kernel that needs no file, with footprints on both sides of each of the
// host's capacities. Sizes go by the host and not by the model that is scored.
std::vector<Scenario> validation_suite(const Machine& host);

}  // namespace heapline
