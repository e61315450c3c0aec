#pragma once

#include <filesystem>
#include <vector>

#include "record/run.hpp"

namespace heapline {

// Adds the kernels and barriers of a shared object that was built with HEAPLINE_PLUGIN. Throws an
// InputError. Loading one twice does nothing.
void load_plugin(const std::filesystem::path& path);

const std::vector<LoadedPlugin>& loaded_plugins();
bool is_from_plugin(const KernelKind& kernel);

}  // namespace heapline
