#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "hwmodel/behaviour.hpp"
#include "hwmodel/policy.hpp"
#include "support/units.hpp"

namespace heapline {

// A logical CPU, as the operating system numbers it.
enum class CpuNumber : std::uint32_t {};

// A value and where it came from: "hwloc", "CPUID leaf 0x18", "my.toml:3", "default".
template <class T>
struct Sourced {
  T value{};
  std::string source;

  bool operator==(const Sourced&) const = default;
};

// The size is a whole number of sets of `ways` lines. A fully associative cache has one set.
struct Cache {
  Sourced<Bytes> size;
  Sourced<std::uint32_t> ways;
  Sourced<Bytes> line;
  Sourced<std::uint32_t> shared_by;  // cores to one such cache; 0: all, however many there are
  Policy policy{};
  Inclusion inclusion{};
  std::uint32_t slices = 1;  // divides the sets
  Nanoseconds lifetime = 0;  // until other guests push out an unused line; 0: they never do
  bool hashed_index = false;

  [[nodiscard]] std::uint64_t sets() const { return size.value / line.value / ways.value; }
  bool operator==(const Cache&) const = default;
};

struct Tlb {
  Sourced<std::uint32_t> entries;
  Sourced<std::uint32_t> ways;
  Policy policy{};

  [[nodiscard]] std::uint64_t sets() const { return entries.value / ways.value; }
  bool operator==(const Tlb&) const = default;
};

// What other guests leave of a shared L3.
struct L3Share {
  Bytes size;                // that a loop can keep there
  Nanoseconds lifetime = 0;  // as a Cache's

  bool operator==(const L3Share&) const = default;
};

// Which physical frame a virtual page gets. It decides conflicts in L2 and L3.
enum class PageFrames : std::uint8_t { identity, random };

constexpr std::string_view name_of(PageFrames frames) {
  return frames == PageFrames::random ? "random" : "identity";
}

// A value other than geometry, as machine files give it. traits.hpp lists them.
using TraitValue = std::variant<bool, double, std::string>;

// What one core sees. A level that is empty does not exist, or is not known.
struct Machine {
  std::string name;              // "host", or the file as the user named it
  std::string cpu_model;         // empty if unknown
  std::optional<CpuNumber> cpu;  // the CPU whose caches these are, if they came from a topology
  std::optional<Cache> l1d, l1i, l2, l3;
  std::optional<Tlb> dtlb, stlb;
  std::optional<Tlb> dtlb_2m, stlb_2m;  // for 2 MiB pages; where empty, dtlb and stlb serve
  std::optional<Tlb> itlb;              // the first level for code, in 4 KiB pages
  Sourced<PageFrames> page_frames;
  Prefetchers prefetchers;
  Walks walks;
  Speeds speeds;
  // What the three above, and each level's policy, inclusion and slices, were set from.
  std::map<std::string_view, Sourced<TraitValue>> traits;
  std::vector<std::string> notes;  // what is missing or doubtful, and what to supply

  [[nodiscard]] const Cache& last_cache() const { return l3 ? *l3 : l2 ? *l2 : l1d.value(); }
  bool operator==(const Machine&) const = default;
};

// The name of `host`, fitted to this machine.
inline constexpr std::string_view calibrated_name = "calibrated";

// A level under the name it has in machine files and in JSON.
template <class Geometry>
struct MachineLevel {
  std::string_view name;
  std::optional<Geometry> Machine::* member;
};

inline constexpr std::array<MachineLevel<Cache>, 4> cache_levels{{
    {"l1d", &Machine::l1d},
    {"l1i", &Machine::l1i},
    {"l2", &Machine::l2},
    {"l3", &Machine::l3},
}};

inline constexpr std::array<MachineLevel<Tlb>, 5> tlb_levels{{
    {"dtlb", &Machine::dtlb},
    {"stlb", &Machine::stlb},
    {"dtlb_2m", &Machine::dtlb_2m},
    {"stlb_2m", &Machine::stlb_2m},
    {"itlb", &Machine::itlb},
}};

}  // namespace heapline
