#pragma once

#include <map>
#include <span>
#include <string_view>

#include "calibration/loops.hpp"
#include "support/spelling.hpp"

namespace heapline {

struct SpeedFit {
  double misfit = 0;                          // chi squared, with outliers counted less
  std::map<std::string_view, double> errors;  // one standard deviation, in each speed's own unit
};

// Moves the named speeds of `machine` to where the time model best gives the loops' times. Each is
// drawn weakly to its value in `prior`, which keeps one that no loop tells of where it was.
SpeedFit fit_speeds(Machine& machine, const Machine& prior, const Words& speeds,
                    std::span<const TimedLoop> loops);

}  // namespace heapline
