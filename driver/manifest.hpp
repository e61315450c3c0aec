#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "record/run.hpp"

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
  Scenario base;           // with each key at its default
  std::vector<Axis> axes;  // in the file's order; the last varies fastest
  std::vector<ManifestBound> expectations;

  [[nodiscard]] const Axis* find_axis(std::string_view key) const;
  // "KEY=V1,V2", from --set.
  void set(std::string_view assignment);
};

Manifest read_manifest(const std::filesystem::path& path);

}  // namespace heapline
