#pragma once

#include <vector>

#include "record/stored_run.hpp"

namespace heapline {

// Joins the shards of a sweep, or runs of one manifest with different --set. What is missing,
// unfinished or doubled goes into the notes. Throws an InputError that names every run that does
// not belong with the most of the others.
Run merge_runs(std::vector<StoredRun> runs);

}  // namespace heapline
