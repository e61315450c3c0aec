#pragma once

#include <filesystem>

#include "importers/event_metrics.hpp"
#include "record/run.hpp"

namespace heapline::reports {

// What a report does not say of itself.
struct ImportOptions {
  std::optional<CpuFamily> family{};
  std::optional<double> operations{};  // that one run, or one call of a benchmark, stands for
  std::string scope{};
};

// A run that heapline stored, or another tool's report as one: a scenario for each of its runs,
// with figures for one operation. Throws InputError, also if an option is needed and not given.
Run run_in_text(std::string text, const std::string& file, const ImportOptions& options);
Run run_in_file(const std::filesystem::path& path, const ImportOptions& options);

}  // namespace heapline::reports
