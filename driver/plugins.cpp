#include "driver/run_plan.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "driver/workers.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline {
namespace {

namespace fs = std::filesystem;

constexpr const char* build_it =
    "build it with: c++ -std=c++20 -O2 -shared -fPIC FILE.cpp $(pkg-config --cflags --libs "
    "heapline) -o FILE.so";

std::vector<LoadedPlugin> plugins_so_far;
std::vector<const KernelKind*> plugin_kernels;

void open_and_register(const fs::path& path, const Location& where) {
  // dlopen would look for a bare name in the system's folders. It is never closed: the kinds that
  // it registers point into it.
  void* const library = dlopen(fs::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    throw InputError(where, fmt::format("can't be loaded ({})", dlerror()), build_it);
  const auto* release = static_cast<const char*>(dlsym(library, "heapline_plugin_release"));
  void* const entry = dlsym(library, "heapline_plugin_register");
  if (release == nullptr || entry == nullptr) {
    throw InputError(where, "is not a heapline plugin",
                     "include \"driver/plugin.hpp\", and register its barriers and kernels in "
                     "HEAPLINE_PLUGIN { ... }");
  }
  if (std::string_view(release) != HEAPLINE_VERSION) {
    throw InputError(
        where, fmt::format("was built for heapline {}, and this is " HEAPLINE_VERSION, release),
        "build it again");
  }
  try {
    reinterpret_cast<void (*)()>(entry)();
  } catch (const std::exception& error) {
    throw InputError(where, "could not register", error.what());
  }
}

// A file that is cut short crashes dlopen itself.
void try_in_worker(const fs::path& path, const Location& where) {
  const auto work = [&](const Job::Send&) {
    try {
      open_and_register(path, where);
    } catch (const InputError&) {
      return;  // it comes again, in this process
    }
  };
  const auto ended = [&](const std::optional<Death>& death) {
    if (!death) return;
    throw InputError(where, death->text + " while it was loaded",
                     "check its static objects and HEAPLINE_PLUGIN, and build it again");
  };
  run_jobs({{.work = work, .ended = ended}});
}

}  // namespace

void load_plugin(const fs::path& path) {
  const Location where{fmt::format("--plugin {}", path.string())};
  if (std::error_code error; !fs::is_regular_file(path, error))
    throw InputError(where, "there is no such file", "name the plugin's .so file");
  const std::string digest = digest_of_file(path);
  if (std::ranges::count(plugins_so_far, digest, &LoadedPlugin::digest) > 0) return;

  try_in_worker(path, where);
  const auto kernels_before = std::ssize(kernel_kinds());
  open_and_register(path, where);
  plugins_so_far.push_back({path, digest});
  plugin_kernels.insert(plugin_kernels.end(), kernel_kinds().begin() + kernels_before,
                        kernel_kinds().end());
}

const std::vector<LoadedPlugin>& loaded_plugins() { return plugins_so_far; }

bool is_from_plugin(const KernelKind& kernel) {
  return std::ranges::count(plugin_kernels, &kernel) > 0;
}

}  // namespace heapline
