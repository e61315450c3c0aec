#pragma once

#include <filesystem>

#include "record/run.hpp"

// A manifest, and the sweep that it describes: manifest.cpp and sweep.cpp.
namespace heapline {

// A key of the sweep, with its values.
struct Axis {
  std::string key;
  std::vector<ParameterValue> values;
  Location location;
};

// An expectation, with the scenarios that it is for.
struct ManifestBound : Bound {
  std::map<std::string, std::vector<ParameterValue>> where;
  std::optional<std::filesystem::path> machine;  // it holds for this machine file only

  // A difference from the baseline is not asked of the baseline itself.
  [[nodiscard]] bool matches(const Scenario& scenario, const Baseline& baseline) const;
};

struct Manifest {
  std::filesystem::path path;
  std::string text;
  Scenario base;               // with each key at its default
  std::vector<Axis> axes;      // in the file's order; the last varies fastest
  std::vector<Axis> baseline;  // each with one value; empty unless it is given
  std::vector<ManifestBound> expectations;

  [[nodiscard]] const Axis* find_axis(std::string_view key) const;
  // "KEY=V1,V2", from --set.
  void set(std::string_view assignment);
  // "KEY=VALUE,KEY=VALUE", from --baseline.
  void set_baseline(const std::string& settings);
};

Manifest read_manifest(const std::filesystem::path& path);

struct Sweep {
  std::vector<ScenarioRecord> scenarios;  // not yet run, though some may be skipped or failed
  // Unless it is given: the first barrier; where only layouts are swept, the first layout.
  Baseline baseline;
  std::vector<ManifestBound> expectations;
  Texts notes;
};

// The product of the manifest's axes after `overrides`, with any baseline that it lacks, less what
// can't exist. Allocates no heap. Throws an InputError if nothing is left that fits in `memory`.
Sweep plan_sweep(const Manifest& as_written, const Texts& overrides,
                 const std::optional<std::string>& baseline, Bytes memory);

}  // namespace heapline
