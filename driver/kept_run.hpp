#pragma once

#include "analysis/assessment.hpp"
#include "driver/arms.hpp"
#include "driver/pipeline.hpp"

// Runs that go to a folder.
namespace heapline {

using Show = std::function<void(const Assessment&)>;

// A file that is made from an assessment, and stands beside its results.
struct Companion {
  std::string_view name;
  std::function<std::string(const Assessment&)> text;
};

// Takes `planned` through the stages in the options' folder, or in one in runs/. What an earlier
// try at the same run has finished there is not done again. The results are stored, with their
// page, and then shown; they are shown even if they can't be stored, which is an InputError.
void run_and_keep(Run planned, const Stages& stages, const RunOptions& options, const Show& show,
                  std::vector<Companion> companions = {});

// Stores results that exist already. Gives a line that says where.
std::string keep(const Assessment& all, const std::filesystem::path& folder, bool force);

}  // namespace heapline
