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

// Joins the shards of a sweep, or runs of one manifest with different --set. What is missing,
// unfinished or doubled goes into the notes. Throws an InputError that names every run that does
// not belong with the most of the others.
Run merge_runs(std::vector<StoredRun> runs);

}  // namespace heapline
