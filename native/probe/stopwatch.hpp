#pragma once

#include <cstdint>
#include <optional>

#include "native/probe/timing_list.hpp"
#include "workload/heap/port.hpp"
#include "workload/x86/encoder.hpp"
#include "workload/x86/executable_code.hpp"

namespace heapline::native {

enum class Timed : std::uint8_t {
  load,          // with its translation at hand
  flushed_load,  // the same, of a line that it first puts out of every cache
  translation,
};

// The one piece of code that times every access, in kernels and in standards alike. Any number of
// threads may use it, each with a list of its own.
class Stopwatch {
 public:
  explicit Stopwatch(Timed timed);

  // Spaces an access's two timings by a whole number of the clock's steps, as near as it can. The
  // clock then rounds both alike, which takes most of the noise out of their difference.
  void tune(ListSpace& scratch);

  [[nodiscard]] x86::Hook hook(TimingList& list) const;
  // Its data is a TimingList.
  [[nodiscard]] Port::Hook port_hook() const { return code_->entry<void(std::uint64_t, void*)>(); }
  void time(Address address, TimingList& list) const { port_hook()(address.value(), &list); }

 private:
  Timed timed_;
  std::optional<x86::ExecutableCode> code_;
};

}  // namespace heapline::native
