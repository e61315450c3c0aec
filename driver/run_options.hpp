#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hwmodel/machine.hpp"

namespace heapline {

struct RunOptions {
  std::filesystem::path manifest;
  std::string machine = "host";  // or several, with commas between
  std::optional<CpuNumber> cpu;
  std::vector<std::string> arms{"sim", "native"};
  std::vector<std::string> counters{"auto"};
  std::vector<std::string> overrides;
  std::optional<std::filesystem::path> out;
  bool force = false;
  bool require_agreement = false;
  std::optional<std::size_t> jobs;
  std::optional<std::string> shard;
};

}  // namespace heapline
