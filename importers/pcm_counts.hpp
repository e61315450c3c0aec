#pragma once

#include <optional>
#include <string_view>

#include "importers/report_text.hpp"
#include "native/counters/pcm_output.hpp"

// Signs of a broken counter in the output of any of PCM's programs.
namespace heapline::reports {

// PCM gives -1 where no cycle was counted, and no CPU retires 16 instructions in one.
inline bool is_possible_ipc(const std::optional<Number>& ipc) {
  return ipc && ipc->value >= 0 && ipc->value < 16;
}

}  // namespace heapline::reports
