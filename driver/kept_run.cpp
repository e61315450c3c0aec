#include "driver/kept_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "analysis/wording.hpp"
#include "driver/run_plan.hpp"
#include "driver/workers.hpp"
#include "record/result_folder.hpp"
#include "record/stored_run.hpp"
#include "report/outputs.hpp"
#include "report/page.hpp"

namespace heapline {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view page_name = "report.html";

std::optional<Run> already_finished(const RunOptions& options, const std::string& run_id) {
  if (!options.out || options.force || Journal::run_id_in(*options.out)) return {};
  const fs::path file = *options.out / ResultFolder::file_name;
  if (std::error_code error; options.out->empty() || !fs::is_regular_file(file, error)) return {};
  try {
    std::optional<StoredRun> stored = read_stored_run(file);
    if (stored->run.provenance.run_id == run_id) return std::move(stored->run);
  } catch (const InputError&) {
    return {};  // whatever it is, ResultFolder leaves it alone
  }
  return {};
}

std::string share_done(const Run& run) {
  std::string text = fmt::format("of {} scenarios", run.scenarios.size());
  const auto add = [&](const char* arm, const char* done, const auto& facts) {
    const auto has_run = [&](const ScenarioRecord& record) { return (record.*facts).has_value(); };
    if (std::ranges::count(run.provenance.arms, arm) > 0)
      text += fmt::format(", {} {}", std::ranges::count_if(run.scenarios, has_run), done);
  };
  add("sim", "simulated", &ScenarioRecord::simulated);
  add("native", "measured", &ScenarioRecord::executed);
  return text;
}

Completion complete_with_journal(Run& run, const Stages& stages, std::size_t cpus, Journal& journal,
                                 const std::string& folder) {
  const auto has_begun = [](const ScenarioRecord& own) { return own.simulated || own.executed; };
  if (std::ranges::any_of(run.scenarios, has_begun))
    tell(fmt::format("resuming {}: {}", folder, share_done(run)));
  std::error_code trouble;
  try {
    return complete(run, stages, cpus, [&](std::size_t index) {
      const std::error_code error = journal.add(index, run.scenarios[index]);
      if (error && !trouble) {
        tell(fmt::format("can't write to {} ({}); results wait in memory until there is room",
                         folder, error.message()));
      }
      trouble = error;
    });
  } catch (const Interrupted&) {
    tell(fmt::format("interrupted: {}; the same command resumes from what is in {}",
                     share_done(run), folder));
    throw;
  }
}

std::string store(const Assessment& all, const ResultFolder& folder,
                  const std::vector<Companion>& companions) {
  const fs::path results = folder.store(json_text(results_json(all)));
  Texts stored{results};
  std::string unstored;
  for (const auto& [name, text] : companions) {
    const fs::path path = results.filename() == ResultFolder::file_name
                              ? folder.path() / name
                              : fs::path(results).replace_extension(fs::path(name).extension());
    std::error_code error;
    fs::remove(path, error);  // that of replaced results must not stay beside these
    if (all.scenarios.empty()) continue;
    error = replace_file(path, text(all));
    if (!error) stored.push_back(path);
    if (error) unstored += fmt::format(", but not {} ({})", name, error.message());
  }
  return "stored " + wording::listed(stored) + unstored;
}

}  // namespace

void run_and_keep(Run planned, const Stages& stages, const RunOptions& options, const Show& show,
                  std::vector<Companion> companions) {
  const std::string run_id = planned.provenance.run_id = run_id_of(planned, stages);
  if (std::optional<Run> finished = already_finished(options, run_id)) {
    const std::string started = finished->provenance.started;
    show(assess(std::move(*finished)));
    return tell(
        fmt::format("this run has finished already, and these are its results from {}; "
                    "--force runs it again",
                    started));
  }
  companions.insert(companions.begin(), {page_name, page_of});
  Words names;
  for (const Companion& companion : companions) names.push_back(companion.name);
  const ResultFolder folder(
      options.out ? *options.out : ResultFolder::default_for(options.manifest.stem(), run_id),
      run_id, names, options.force);
  Journal journal(folder.path(), planned);
  folder.remove_drafts();

  // Until the results are stored, a closed pipe on stderr does not end the process.
  const auto on_closed_pipe = std::signal(SIGPIPE, SIG_IGN);
  const Completion completion = complete_with_journal(
      planned, stages, options.jobs.value_or(usable_cpus()), journal, folder.path());
  const Assessment all = assess(std::move(planned));
  std::string stored;
  try {
    stored = store(all, folder, companions);
  } catch (const InputError&) {
    show(all);
    tell("the same command resumes from what could be written");
    throw;
  }
  if (completion == Completion::whole) journal.remove();
  std::signal(SIGPIPE, on_closed_pipe);
  show(all);
  tell(stored);
  if (completion != Completion::whole)
    tell("the same command tries the scenarios that were killed again");
}

std::string keep(const Assessment& all, const fs::path& folder, bool force) {
  std::string stored = store(all, {folder, "", {page_name}, force}, {{page_name, page_of}});
  // Or its run would resume over these.
  if (std::error_code ignored; force) fs::remove(folder / Journal::file_name, ignored);
  return stored;
}

}  // namespace heapline
