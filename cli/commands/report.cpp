#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "cli/runs.hpp"
#include "driver/kept_run.hpp"
#include "record/result_folder.hpp"
#include "record/stored_run.hpp"
#include "report/page.hpp"

namespace heapline::commands::report {

namespace fs = std::filesystem;

struct Options : SweepOptions {
  std::vector<fs::path> runs;
  std::optional<fs::path> page;
  ImportFlags import;
};

void add_flags(CLI::App& command, Options& options) {
  command
      .add_option("DIR", options.runs, "Folders of runs, a folder of those, or a counter report")
      ->required();
  add_path_flag(command, "--html", "FILE", options.page, "Write them as a page");
  add_path_flag(command, "--out", "DIR", options.out, "Store them, merged, in this folder");
  add_result_flags(command, options);
  options.import.add_to(command);
}

bool read_folder(const fs::path& folder, std::vector<StoredRun>& runs) {
  std::optional<StoredRun> run = read_stored_run(folder);
  if (run) runs.push_back(std::move(*run));
  return run.has_value();
}

// A folder without results of its own stands for the runs in the folders in it.
void read_runs(const fs::path& path, const Options& options, std::vector<StoredRun>& runs) {
  std::error_code error;
  if (!is_directory(path, error) && path.filename() != Journal::file_name)
    return runs.push_back({path, reports::run_in_file(path, options.import.checked())});
  if (read_folder(path, runs)) return;
  std::vector<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    if (entry.is_directory(error)) folders.push_back(entry);
  }
  std::ranges::sort(folders);
  const std::size_t before = runs.size();
  for (const fs::path& folder : folders) read_folder(folder, runs);
  if (runs.size() == before) tell(fmt::format("{} holds no results", path.string()));
}

void check_page_name(const fs::path& page, bool force) {
  const Location where{fmt::format("--html {}", page.string())};
  std::error_code error;
  const bool is_taken = exists(symlink_status(page, error));
  const bool holds_results = page.extension() == ".json" || page.filename() == Journal::file_name;
  if (page.empty() || holds_results || (is_taken && !is_regular_file(page, error)))
    throw InputError(where, "is no name for a page", "name a file such as report.html");
  std::string start(1024, '\0');
  std::ifstream(page).read(start.data(), std::ssize(start));
  if (is_taken && !force && !is_page(start) && file_size(page, error) > 0)
    throw InputError(where, "exists, and is no page of heapline's",
                     "name another file, or add --force to replace it");
}

std::string write_page(const fs::path& page, const Assessment& all) {
  if (all.scenarios.empty()) return "no page, since there are no scenarios";
  std::error_code error;
  if (page.has_parent_path()) create_directories(page.parent_path(), error);
  error = replace_file(page, page_of(all));
  if (!error) return "wrote " + page.string();
  throw InputError({page}, fmt::format("can't be written ({})", error.message()),
                   "name another file with --html");
}

Exit act(const Options& options, const Output& output) {
  if (options.page) check_page_name(*options.page, options.force);
  std::vector<StoredRun> runs;
  for (const fs::path& path : options.runs) read_runs(path, options, runs);
  if (runs.empty()) {
    throw InputError({"report"}, "there is nothing to show",
                     "name folders that `heapline run` wrote, such as those in runs/");
  }
  Texts messages;
  for (const StoredRun& stored : runs) {
    if (!stored.finished || !Journal::run_id_in(stored.path)) continue;
    messages.push_back(fmt::format("{} also holds an unfinished run; to see that, name {}",
                                   stored.path.string(),
                                   (stored.path / Journal::file_name).string()));
  }
  Run merged = merge_runs(std::move(runs));
  if (options.require_agreement) merged.provenance.requires_agreement = true;
  const Assessment all = assess(std::move(merged));
  if (options.out) messages.push_back(keep(all, *options.out, options.force));
  if (options.page) messages.push_back(write_page(*options.page, all));
  const Exit exit = show(all, output, options.sites);
  std::ranges::for_each(messages, tell);
  return exit;
}

const Command command("report", "Show stored results, with shards merged", formats_of_runs,
                      add_flags, act);

}  // namespace heapline::commands::report
