#pragma once

#include <array>
#include <cstdint>

// What a CPU does beyond its geometry. docs/model.md describes each mechanism.
namespace heapline {

using Cycles = double;
using Nanoseconds = double;

// What a level holds of the levels before it.
enum class Inclusion : std::uint8_t { non_inclusive, inclusive, victim };

// Which neighbour of a line that misses the L2 comes with it.
enum class Adjacent : std::uint8_t { none, pair, next };

struct Prefetchers {
  bool next_line = false;
  Adjacent adjacent_line = Adjacent::none;
  std::uint32_t stride = 0;  // strides ahead
  bool stride_sees_stores = false, stride_crosses_pages = false;
  std::uint32_t stream = 0;  // lines ahead
  bool region = false;

  bool operator==(const Prefetchers&) const = default;
};

// The pages in which a hypervisor maps the guest's memory.
enum class HostPages : std::uint8_t { none, small, huge };

struct Walks {
  bool read_tables = false;  // through the caches
  bool skip_l1 = false;
  std::uint32_t cache_entries = 0;  // for each upper level of the table
  bool directories_in_stlb = false;
  HostPages host_pages = HostPages::none;

  bool operator==(const Walks&) const = default;
};

// All that the time model needs.
struct Speeds {
  double ghz = 0;
  double width = 0, window = 0;  // in fused instructions
  double fill_buffers = 0, store_buffer = 0, walkers = 0;
  double waiting_loads = 0;  // for their addresses; 0: no limit
  double store_misses = 0;   // in flight; 0: they take fill buffers
  Cycles fence = 0, mispredict = 0, forwarding = 0;
  bool fence_holds_loads = true;
  std::array<Cycles, 3> cache_latency{};  // from load to use
  Nanoseconds memory_latency = 0, memory_line = 0;
  Cycles stlb_latency = 0, walk_latency = 0;  // on top of the access, and of the walk's reads

  bool operator==(const Speeds&) const = default;
};

}  // namespace heapline
