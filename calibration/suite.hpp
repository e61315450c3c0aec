#pragma once

#include <vector>

#include "hwmodel/machine.hpp"
#include "workload/scenario.hpp"

namespace heapline {

// Every barrier, and every kernel that needs no file, with footprints on both sides of each of the
// host's capacities. Sizes go by the host and not by the model that is scored.
std::vector<Scenario> validation_suite(const Machine& host);

}  // namespace heapline
