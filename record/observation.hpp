#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "hwmodel/metric.hpp"
#include "support/interval.hpp"

// The figures of a run. Each is for one operation.
namespace heapline {

// What one source read of one metric.
struct Observation {
  std::string source{};             // "probe", "clock", "perf stat: cycles"
  std::vector<double> samples{};    // independent; none, or two and more
  std::vector<double> set_aside{};  // in a stored run: those that a neighbour disturbed
  double doubt = 0;                 // systematic error, which more samples don't lessen
  Interval summary{};               // in place of samples, where they were not kept
  std::string caveat{};             // how what was counted differs from the metric

  [[nodiscard]] Interval interval() const {
    return samples.empty() ? summary : interval_of(samples, doubt);
  }
  bool operator==(const Observation&) const = default;
};

// Of a part, a site or an instruction. The model's figures have a member of their own, so that none
// can pass for a measurement.
struct Observed {
  MetricValues predicted{};
  std::map<Metric, Observation> measured{};
  std::map<std::string, std::map<Metric, Observation>> also_measured{};  // by later sources

  void add(Metric metric, const Observation& observation) {
    const Observation& first = measured.emplace(metric, observation).first->second;
    if (first.source != observation.source) also_measured[observation.source][metric] = observation;
  }
  [[nodiscard]] bool empty() const { return predicted.empty() && measured.empty(); }
  bool operator==(const Observed&) const = default;
};

// One scenario less another, from heaps that were measured together.
struct Paired {
  std::string source{};
  std::vector<double> samples{};  // two and more
  double doubt = 0;
  double reference = 0;  // the other scenario's mean over those heaps
  // For a time: the same in the form of the code that favours the scenario most, and least.
  std::vector<double> best_form{}, worst_form{};

  [[nodiscard]] Interval interval() const { return signed_interval_of(samples, doubt); }
  bool operator==(const Paired&) const = default;
};
using PairedFigures = std::map<Metric, Paired>;

struct Observations {
  Observed total{};
  std::map<std::string, Observed> sites{};
  PairedFigures paired{};  // with the baseline

  [[nodiscard]] bool empty() const { return total.empty() && sites.empty() && paired.empty(); }
  bool operator==(const Observations&) const = default;
};

// An operation is the mutator's; or it is a cycle, of patching and the first calls after that.
enum class Part : std::uint8_t { mutator, patching, first_calls, collector };
inline constexpr std::array all_parts{Part::mutator, Part::patching, Part::first_calls,
                                      Part::collector};
inline constexpr std::array operation_parts{Part::mutator, Part::patching, Part::first_calls};

constexpr const char* name_of(Part part) {
  return std::array{"mutator", "patching", "first_calls",
                    "collector"}[static_cast<std::size_t>(part)];
}

template <class T>
struct PerPart {
  T mutator{}, patching{}, first_calls{}, collector{};

  T& operator[](Part part) {
    return *std::array{&mutator, &patching, &first_calls,
                       &collector}[static_cast<std::size_t>(part)];
  }
  const T& operator[](Part part) const { return const_cast<PerPart&>(*this)[part]; }
  bool operator==(const PerPart&) const = default;
};

}  // namespace heapline
