#include "importers/blob_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <limits>

#include "support/csv.hpp"
#include "support/spelling.hpp"
#include "support/toml_table.hpp"

namespace heapline {
namespace {

constexpr Bytes longest_blob_trace = 32_MiB;
constexpr std::size_t most_blob_steps = 500'000;
constexpr std::uint32_t last_line_for_header = 100;
constexpr std::size_t longest_blob_id = 64;
// HotSpot holds a blob's size in an int.
constexpr std::uint64_t largest_blob_request = std::numeric_limits<std::int32_t>::max();

const Words blob_kind_names{"non-nmethod", "profiled", "non-profiled"};
const Words blob_op_names{"alloc", "free"};
const Words needed_blob_columns{"op", "id", "request_bytes"};

struct BlobTraceHeader {
  char separator = ',';
  CsvRecord record;

  [[nodiscard]] std::optional<std::size_t> column(std::string_view name) const {
    const auto found =
        std::ranges::find_if(record.fields, [&](auto& f) { return same_word(f, name); });
    if (found == record.fields.end()) return std::nullopt;
    return found - record.fields.begin();
  }

  [[nodiscard]] std::size_t needed_columns_present() const {
    return std::ranges::count_if(needed_blob_columns,
                                 [&](auto name) { return column(name).has_value(); });
  }
};

// The first row that names the most of the needed columns, under any separator.
BlobTraceHeader likeliest_blob_header(std::string_view text) {
  BlobTraceHeader best;
  for (const char separator : {',', ';', '\t'}) {
    visit_csv(text, separator, [&](CsvRecord& record) {
      if (record.line > last_line_for_header) return false;
      BlobTraceHeader candidate{separator, std::move(record)};
      for (std::string& name : candidate.record.fields) {
        boost::trim(name);
        std::ranges::replace(name, ' ', '_');
      }
      if (candidate.needed_columns_present() > best.needed_columns_present())
        best = std::move(candidate);
      return true;
    });
  }
  return best;
}

void check_blob_header(const BlobTraceHeader& header, const std::filesystem::path& path) {
  const Location where{path, std::max(header.record.line, 1U)};
  for (const std::string_view name : {"op", "id", "request_bytes", "kind"}) {
    const auto times =
        std::ranges::count_if(header.record.fields, [&](auto& f) { return same_word(f, name); });
    if (times > 1) {
      throw InputError(where, fmt::format("the column \"{}\" stands {} times", name, times),
                       "keep one of them");
    }
    if (times == 0 && name != "kind") {
      throw InputError(where, fmt::format("the column \"{}\" is missing", name),
                       fmt::format("put a header like {} in the first {} lines",
                                   fmt::join(needed_blob_columns, ","), last_line_for_header));
    }
  }
}

Bytes blob_request_from(std::string_view text, const Location& where) {
  const auto refuse = [&](std::string_view cause, std::string_view remedy) {
    return InputError(where, fmt::format("request_bytes \"{:.40}\" {}", text, cause), remedy);
  };
  std::uint64_t bytes = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bytes);
  if (error == std::errc::result_out_of_range || bytes > largest_blob_request) {
    throw refuse("is too large", fmt::format("a blob has at most {} bytes", largest_blob_request));
  }
  // Spreadsheets add decimals to whole numbers. Three zeros may be thousands, so those are refused.
  static constexpr std::array<std::string_view, 5> no_fraction{"", ".0", ".00", ",0", ",00"};
  if (error != std::errc{} ||
      std::ranges::count(no_fraction, text.substr(end - text.data())) == 0) {
    throw refuse("is not a whole number of bytes", "write plain digits, like 4096");
  }
  return Bytes{bytes};
}

class BlobRowReader {
 public:
  explicit BlobRowReader(const BlobTraceHeader& header)
      : op_(header.column("op")),
        id_(header.column("id")),
        request_(header.column("request_bytes")),
        kind_(header.column("kind")),
        width_(header.record.fields.size()) {}

  [[nodiscard]] BlobStep step_from(const CsvRow& row, const Location& where) const {
    const auto cell = [&](std::optional<std::size_t> column) {
      return column && *column < row.size() ? std::string_view(row[*column]) : std::string_view();
    };
    for (std::size_t column = width_; column < row.size(); ++column) {
      if (row[column].empty()) continue;
      throw InputError(
          where, fmt::format("the row has {} fields, but the header has {}", row.size(), width_),
          "write numbers without separators, and quote text that has one");
    }
    BlobStep step;
    step.line = where.line;
    step.op = static_cast<BlobOp>(index_of_word(cell(op_), blob_op_names, "op", where));
    step.id = cell(id_);
    if (step.id.empty() || step.id.size() > longest_blob_id) {
      throw InputError(
          where, step.id.empty() ? "the id is empty" : "the id is too long",
          fmt::format("name the blob with a number or a word of up to {} bytes", longest_blob_id));
    }
    if (step.op == BlobOp::free) return step;
    step.request = blob_request_from(cell(request_), where);
    if (!cell(kind_).empty()) step.kind = blob_kind_named(cell(kind_), where);
    return step;
  }

 private:
  std::optional<std::size_t> op_, id_, request_, kind_;
  std::size_t width_;
};

}  // namespace

BlobKind blob_kind_named(std::string_view name, const Location& where) {
  return static_cast<BlobKind>(index_of_word(name, blob_kind_names, "kind", where));
}

std::vector<BlobStep> read_blob_trace(const std::filesystem::path& path) {
  const std::string text = read_text_file(path, longest_blob_trace);
  if (text.find('\0') != std::string::npos) {
    throw InputError({path}, "has zero bytes in it, as UTF-16 and binary files do",
                     "save it as CSV in UTF-8");
  }
  const BlobTraceHeader header = likeliest_blob_header(text);
  check_blob_header(header, path);

  const BlobRowReader reader(header);
  std::vector<BlobStep> steps;
  Location where{path};
  visit_csv(text, header.separator, [&](CsvRecord& record) {
    where.line = record.line;
    if (record.unclosed_quote)
      throw InputError(where, "a quote is never closed", "close or remove it");
    for (std::string& field : record.fields) boost::trim(field);
    if (record.line <= header.record.line ||
        std::ranges::all_of(record.fields, &std::string::empty))
      return true;
    if (steps.size() == most_blob_steps) {
      throw InputError(
          where, fmt::format("the trace has more than the limit of {} steps", most_blob_steps),
          "replay its first part");
    }
    steps.push_back(reader.step_from(record.fields, where));
    return true;
  });
  if (steps.empty()) {
    throw InputError({path, header.record.line}, "no step follows the header",
                     "add rows like alloc,1,4096 and free,1");
  }
  return steps;
}

}  // namespace heapline
