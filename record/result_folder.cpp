#include "record/result_folder.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <iomanip>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

namespace heapline {
namespace {

namespace fs = std::filesystem;

std::string numbered(std::string_view name, unsigned number) {
  return number == 1 ? std::string(name) : fmt::format("{}-{}", name, number);
}

InputError unwritable(const fs::path& path, std::error_code error) {
  return {{path},
          fmt::format("results can't be written there ({})", error.message()),
          "name another folder with --out"};
}

std::error_code last_error() { return {errno, std::generic_category()}; }

constexpr std::string_view journal_start = R"({"format":)";
constexpr std::string_view draft_prefix = ".results-";

fs::path draft_in(const fs::path& folder) {
  return folder / fmt::format("{}{:x}.tmp", draft_prefix, std::random_device()());
}

bool write_durably(const fs::path& path, std::string_view text) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "wxe"),
                                                             std::fclose);
  return file && std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() &&
         std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0;
}

// A link refuses an existing name on every file system, NFS too, which a rename does not.
bool publish(const fs::path& draft, const fs::path& name, bool replace) {
  return (replace ? std::rename(draft.c_str(), name.c_str()) : link(draft.c_str(), name.c_str())) ==
         0;
}

}  // namespace

ResultFolder::ResultFolder(fs::path path, const std::string& run_id, const Words& companions,
                           bool force)
    : path_(std::move(path)), replace_(force) {
  if (path_.empty()) {
    throw InputError({"--out"}, "the folder's name is empty",
                     "name one, or leave --out out to get a new one in runs/");
  }
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw unwritable(path_, error);
  if (access(path_.c_str(), W_OK) != 0) throw unwritable(path_, last_error());
  if (Journal::in_use(path_)) throw Journal::in_use_error(path_);
  const std::optional<std::string> unfinished = Journal::run_id_in(path_);
  replace_ = force || (unfinished == run_id && !run_id.empty());
  if (replace_) return;
  if (unfinished) {
    throw InputError({path_},
                     "holds an unfinished run with another manifest, shard, flags or build",
                     "repeat its command to carry it on, name another folder with --out, or add "
                     "--force to discard it");
  }
  const auto refuse_if_taken = [&](std::string_view name, const char* cause) {
    if (!fs::exists(fs::symlink_status(path_ / name))) return;
    throw InputError({path_ / name}, cause,
                     "name another folder with --out, or add --force to replace it");
  };
  // A run may have died in the middle of its journal's first line, and then nothing is lost.
  std::string start;
  std::ifstream(path_ / Journal::file_name) >> std::setw(journal_start.size()) >> start;
  if (!journal_start.starts_with(start))
    refuse_if_taken(Journal::file_name, "is no journal of a run");
  refuse_if_taken(file_name, "holds an earlier run");
  for (const std::string_view name : companions) refuse_if_taken(name, "exists already");
}

fs::path ResultFolder::default_for(const std::string& name, const std::string& run_id) {
  const fs::path parent = "runs";
  std::error_code error;
  for (const fs::path& earlier : fs::directory_iterator(parent, error)) {
    if (earlier.filename().string().starts_with(name + '-') &&
        Journal::run_id_in(earlier) == run_id && !Journal::in_use(earlier)) {
      return earlier;
    }
  }
  const std::string dated =
      fmt::format("{}-{:%Y%m%d-%H%M%S}", name, fmt::gmtime(std::time(nullptr)));
  for (unsigned number = 1;; ++number) {
    fs::path path = parent / numbered(dated, number);
    if (fs::create_directories(path, error)) return path;
    if (error) throw unwritable(path, error);
  }
}

fs::path ResultFolder::store(std::string_view json) const {
  const fs::path draft = draft_in(path_);
  fs::path name = path_ / file_name;
  bool stored = write_durably(draft, json);
  for (unsigned number = 2; stored && !publish(draft, name, replace_); ++number) {
    stored = errno == EEXIST;
    name = path_ / (numbered("results", number) + ".json");
  }
  const std::error_code error = last_error();
  unlink(draft.c_str());
  if (!stored) throw unwritable(path_, error);
  return name;
}

void ResultFolder::remove_drafts() const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(draft_prefix) && name.ends_with(".tmp")) fs::remove(entry, ignored);
  }
}

std::error_code replace_file(const fs::path& path, std::string_view text) {
  const fs::path draft = draft_in(path.parent_path());
  if (write_durably(draft, text) && publish(draft, path, true)) return {};
  const std::error_code error = last_error();
  unlink(draft.c_str());
  return error;
}

}  // namespace heapline
