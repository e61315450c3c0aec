#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/prediction.hpp"
#include "workload/x86/encoder.hpp"

// Why a prediction's misses happen. Every figure is for one mutator operation.
namespace heapline::sim {

enum class MissClass : std::uint8_t {
  cold,       // the first touch of the line since the simulation began
  capacity,   // a fully associative LRU cache of the same size misses too
  conflict,   // such a cache hits
  coherence,  // another core's store, a flush or a patch took away a line that would have hit
};
inline constexpr std::array<std::string_view, 4> miss_class_names{"cold", "capacity", "conflict",
                                                                  "coherence"};
using ClassifiedMisses = std::array<double, miss_class_names.size()>;

struct LevelMisses {
  std::string level;  // as in machine files
  Metric metric{};    // which the classes add up to
  Bytes size;
  ClassifiedMisses total{};
  std::map<std::string, ClassifiedMisses> sites{};

  bool operator==(const LevelMisses&) const = default;
};

// What a fully associative LRU cache of this size, one for each core, would miss.
struct CurvePoint {
  Bytes size;
  double misses = 0;
  double ratio = 0;      // to the accesses
  std::string levels{};  // of this machine that have this size

  bool operator==(const CurvePoint&) const = default;
};

// Of the lines that missed the L1, from the miss until the line's next one.
struct LineUse {
  Bytes line;
  double fetched = 0;
  double bytes_used = 0;                        // of each, on average
  std::array<double, 8> by_eighths{};           // the shares that used up to 1/8, 2/8, ... of it
  std::map<std::string, double> bytes_by_site;  // that missed

  bool operator==(const LineUse&) const = default;
};

// Most accesses of `site` come just before or after one of `other`, less than a line away.
struct Neighbours {
  std::string site, other;
  std::uint64_t places = 0;  // distinct pairs of addresses, in a sample
  std::uint64_t split = 0;   // those of them that lie on two lines

  bool operator==(const Neighbours&) const = default;
};

// Of one Traffic.
struct Causes {
  std::vector<LevelMisses> levels;
  std::vector<CurvePoint> data_curve, code_curve;
  std::optional<LineUse> line_use;  // if anything missed
  std::vector<Neighbours> neighbours;

  bool operator==(const Causes&) const = default;
};

struct ListedInstruction : x86::ListingLine {
  std::string site{};        // if it accesses memory
  MetricValues predicted{};  // of its accesses, and of the fetches that it starts
  bool is_idle = false;      // it lies on a rare path in which nothing was seen to run
};

// The generated code, and what the runtime's C++ adds to the same traffic.
struct Listing {
  std::vector<ListedInstruction> loop;
  std::vector<std::vector<ListedInstruction>> methods;
  std::map<std::string, MetricValues> runtime_sites;
};

struct Explanation {
  Causes mutator;
  std::optional<Causes> first_calls, collector;  // where the prediction has them
  Listing listing;                               // of the first calls, if there are any
};

// The prediction is the one that predict() gives.
std::pair<Prediction, Explanation> explain(Workload& workload, const Scenario& scenario,
                                           const Machine& machine);

}  // namespace heapline::sim
