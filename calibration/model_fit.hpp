#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "calibration/loops.hpp"

namespace heapline {

struct Calibration {
  Machine machine;
  std::map<std::string_view, double> errors;  // by key, such as "l3.size", in the value's own unit
};

// Fits capacities, policies and speeds to the loops' times, starting from a machine that has every
// speed. Leaves each loop with its timeline on the result. Calls `settling` with each key.
Calibration fit_model(const Machine& start, std::vector<TimedLoop>& loops,
                      const std::function<void(std::string_view)>& settling);

}  // namespace heapline
