#pragma once

#include <filesystem>
#include <string>

#include "driver/pipeline.hpp"

// Short texts that tell whether two things are the same, in any build. They guard against mistakes,
// not forgery.
namespace heapline {

std::string digest_of_file(const std::filesystem::path& path);

// Of the whole sweep's scenarios.
std::string sweep_id_of(const Run& unsharded);

// Of all that a run's results depend on: the sweep, the stages, the machines, the files that it
// reads, and the code of this program and its plugins.
std::string run_id_of(const Run& planned, const Stages& stages);

}  // namespace heapline
