#include "record/stored_run.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "record/result_folder.hpp"
#include "support/compressed_input.hpp"
#include "support/json_input.hpp"

namespace heapline {
namespace {

Run checked_run(const Json& document, const std::string& file) {
  if (!document.contains("format") || !document.contains("scenarios")) {
    throw InputError({file}, "is not the results of a run",
                     "name a folder that `heapline run` wrote, or its results.json");
  }
  if (document["format"] != results_format) {
    throw InputError({file},
                     fmt::format("has format {}, and this release reads format {}",
                                 document["format"].dump(), results_format),
                     "use the release that wrote it");
  }
  try {
    return run_from_json(document);
  } catch (const std::exception& damage) {
    throw InputError({file}, fmt::format("can't be read, as it is damaged ({})", damage.what()),
                     "copy it again, or run it again");
  }
}

}  // namespace

Run parse_run(std::string_view text, const std::string& file) {
  return checked_run(parse_json(text, {file}), file);
}

std::optional<StoredRun> read_stored_run(const std::filesystem::path& path) {
  std::filesystem::path file = path;
  if (std::error_code error; is_directory(path, error)) {
    file = path / ResultFolder::file_name;
    if (!exists(file, error)) file = path / Journal::file_name;
    if (!exists(file, error)) return {};
  }
  const std::string text = CompressedInput(file).read_rest(longest_results);
  if (file.filename() != Journal::file_name) return StoredRun{path, parse_run(text, file)};
  const Json document = Journal::document_of(text, file);
  if (document.is_null()) return {};
  return StoredRun{path, checked_run(document, file), false};
}

}  // namespace heapline
