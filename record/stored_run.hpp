#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "record/run.hpp"

namespace heapline {

inline constexpr Bytes longest_results = 4_GiB;

struct StoredRun {
  std::filesystem::path path;  // as the user named it
  Run run;
  bool finished = true;
};

// `path` is a results file, or a run's folder. Of an interrupted run it gives what had finished.
// Empty for a folder that holds neither. Throws an InputError.
std::optional<StoredRun> read_stored_run(const std::filesystem::path& path);

// From the text of a results file. Throws an InputError.
Run parse_run(std::string_view text, const std::string& file);

}  // namespace heapline
