#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

#include "record/codec.hpp"
#include "support/descriptor.hpp"

namespace heapline {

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
