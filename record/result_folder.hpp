#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

#include "record/codec.hpp"
#include "support/descriptor.hpp"
#include "support/spelling.hpp"

namespace heapline {

// Where a run's results.json goes. It is settled before the run, so that no work is done in vain.
class ResultFolder {
 public:
  static constexpr const char* file_name = "results.json";

  // Throws an InputError if a run is at work there. So it does, unless `force` is given, if another
  // run than `run_id` was interrupted there, or if there are results or files called as the
  // `companions` that will stand beside them.
  ResultFolder(std::filesystem::path path, const std::string& run_id, const Words& companions,
               bool force);
  // The folder in runs/ where this very run was interrupted, or else a new one.
  static std::filesystem::path default_for(const std::string& name, const std::string& run_id);

  // The file appears whole or not at all. If another run has stored its results there meanwhile,
  // these get another name. Gives the path.
  [[nodiscard]] std::filesystem::path store(std::string_view json) const;

  // Removes what a run that was killed while storing has left. Only for the run that has the
  // folder.
  void remove_drafts() const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  bool replace_;
};

// The file is replaced whole or not at all.
std::error_code replace_file(const std::filesystem::path& path, std::string_view text);

// What a run has finished so far: a line of JSON with the results' heading, and then one for each
// scenario as it finishes. Lines are only ever added, so whenever the run dies, all are whole but
// perhaps the last.
class Journal {
 public:
  static constexpr const char* file_name = "unfinished.jsonl";

  // Empty if the folder has no journal, or its run died before it wrote the heading.
  static std::optional<std::string> run_id_in(const std::filesystem::path& folder);
  static bool in_use(const std::filesystem::path& folder);
  static InputError in_use_error(const std::filesystem::path& folder);
  // The journal in `text` as a results document. Null if it has no heading.
  static Json document_of(std::string_view text, const std::string& file);

  // Locks the folder's journal, or throws an InputError. If the journal is of this very run,
  // `planned` gets what had finished without a failure or a skip. Otherwise it starts afresh.
  Journal(const std::filesystem::path& folder, Run& planned);

  // A line that the disk has no room for waits for the next call.
  std::error_code add(std::size_t index, const ScenarioRecord& record);
  void remove() const;

 private:
  std::error_code write_waiting_lines();

  std::filesystem::path path_;
  Descriptor file_;
  std::size_t written_ = 0;
  std::string waiting_;
};

}  // namespace heapline
