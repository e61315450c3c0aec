#pragma once

#include <cstdint>
#include <optional>

#include "native/probe/latencies.hpp"
#include "workload/heap/arena.hpp"
#include "workload/heap/port.hpp"
#include "workload/x86/executable_code.hpp"

namespace heapline::native {

enum class Timed : std::uint8_t {
  load,          // with its translation at hand
  flushed_load,  // the same, of a line that it first puts out of every cache
  translation,
};

// The one piece of code that times every access, in kernels and in standards alike. It appends to a
// list, since histograms would take a share of the L1 being measured.
class Stopwatch {
 public:
  explicit Stopwatch(Timed timed);

  // Moves the empty list to another page. A TLB may confuse two pages, and so evict one of the
  // kernel's at each timing; that must not last.
  void move_list(std::uint64_t seed);

  // For x86::Frame::hook, and for a Port.
  [[nodiscard]] const void* hook() const;
  [[nodiscard]] Port::Hook port_hook() const { return code_->entry<void(std::uint64_t)>(); }

  // How many accesses it has timed since it was emptied.
  [[nodiscard]] const std::uint64_t& count() const { return list_->count; }
  void empty_into(LatenciesBySite& sites);

  // Up to about this many, the list takes only one of the TLB's entries.
  static constexpr std::size_t usual_count = 896;

 private:
  // Only one operation of millions of accesses overflows it. The last ones then stand for all.
  struct alignas(4096) List {
    std::uint64_t count;
    std::array<TimedAccess, 1U << 22> timings;
  };

  static constexpr std::size_t places = 512;

  Timed timed_;
  Arena memory_{{Bytes{sizeof(List) + alignof(List) * places}, 0_B}};
  List* list_ = nullptr;
  std::optional<x86::ExecutableCode> code_;
};

}  // namespace heapline::native
