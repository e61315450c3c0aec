#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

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

}  // namespace heapline
