#include "workload/code/blob_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <limits>

#include "support/csv.hpp"
#include "support/toml_table.hpp"

namespace heapline {
namespace {

constexpr Bytes longest_blob_trace = 32_MiB;
constexpr std::size_t most_blob_steps = 500'000;
constexpr std::uint32_t last_line_for_header = 100;
constexpr std::size_t longest_blob_id = 64;
// HotSpot holds a blob's size in an int.
constexpr std::uint64_t largest_blob_request = std::numeric_limits<std::int32_t>::max();

const Words needed_blob_columns{"op", "id", "request_bytes"};

auto is_called(std::string_view name) {
  return [=](const std::string& field) { return same_word(field, name); };
}

// The first row that names the most of the needed columns, under any separator; and that separator.
std::pair<CsvRecord, char> likeliest_blob_header(std::string_view text) {
  std::pair best{CsvRecord{.fields = {}, .line = 1}, ','};
  std::ptrdiff_t most = 0;
  for (const char separator : {',', ';', '\t'}) {
    visit_csv(text, separator, [&](CsvRecord& record) {
      if (record.line > last_line_for_header) return false;
      for (std::string& name : record.fields) {
        boost::trim(name);
        std::ranges::replace(name, ' ', '_');
      }
      const auto present = std::ranges::count_if(needed_blob_columns, [&](auto name) {
        return std::ranges::any_of(record.fields, is_called(name));
      });
      if (present > most) best = {std::move(record), separator};
      most = std::max(most, present);
      return true;
    });
  }
  return best;
}

struct BlobColumns {
  std::size_t op, id, request, kind;  // `width` for one that is not there
  std::size_t width;
};

BlobColumns blob_columns(const CsvRow& header, const Location& where) {
  const auto column = [&](std::string_view name) -> std::size_t {
    const auto times = std::ranges::count_if(header, is_called(name));
    if (times > 1) {
      throw InputError(where, fmt::format("the column \"{}\" stands {} times", name, times),
                       "keep one of them");
    }
    if (times == 0 && name != "kind") {
      throw InputError(where, fmt::format("the column \"{}\" is missing", name),
                       fmt::format("put a header like {} in the first {} lines",
                                   fmt::join(needed_blob_columns, ","), last_line_for_header));
    }
    return std::ranges::find_if(header, is_called(name)) - header.begin();
  };
  return {column("op"), column("id"), column("request_bytes"), column("kind"), header.size()};
}

Bytes blob_request_from(std::string_view text, const Location& where) {
  const auto refuse = [&](std::string_view cause, std::string_view remedy) {
    return InputError(where, fmt::format("request_bytes \"{:.40}\" {}", text, cause), remedy);
  };
  std::uint64_t bytes = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bytes);
  if (error == std::errc::result_out_of_range || bytes > largest_blob_request)
    throw refuse("is too large", fmt::format("a blob has at most {} bytes", largest_blob_request));
  // Spreadsheets add decimals to whole numbers. Three zeros may be thousands, so those are refused.
  static const Words no_fraction{"", ".0", ".00", ",0", ",00"};
  if (error != std::errc{} || !is_among(text.substr(end - text.data()), no_fraction))
    throw refuse("is not a whole number of bytes", "write plain digits, like 4096");
  return Bytes{bytes};
}

BlobStep blob_step(const CsvRow& row, const BlobColumns& columns, BlobKind default_kind,
                   const Location& where) {
  static const Words ops{"alloc", "free"};
  const auto cell = [&](std::size_t i) { return i < row.size() ? row[i] : std::string_view(); };
  for (std::size_t extra = columns.width; extra < row.size(); ++extra) {
    if (row[extra].empty()) continue;
    throw InputError(
        where,
        fmt::format("the row has {} fields, but the header has {}", row.size(), columns.width),
        "write numbers without separators, and quote text that has one");
  }
  const bool is_free = ops[index_of_word(cell(columns.op), ops, "op", where)] == "free";
  BlobStep step{where.line, is_free, std::string(cell(columns.id))};
  if (step.id.empty() || step.id.size() > longest_blob_id) {
    throw InputError(
        where, step.id.empty() ? "the id is empty" : "the id is too long",
        fmt::format("name the blob with a number or a word of up to {} bytes", longest_blob_id));
  }
  if (is_free) return step;
  step.request = blob_request_from(cell(columns.request), where);
  step.kind =
      cell(columns.kind).empty() ? default_kind : blob_kind_named(cell(columns.kind), where);
  return step;
}

}  // namespace

BlobKind blob_kind_named(std::string_view name, const Location& where) {
  static const Words kinds{"non-nmethod", "profiled", "non-profiled"};
  return static_cast<BlobKind>(index_of_word(name, kinds, "kind", where));
}

std::vector<BlobStep> read_blob_trace(const std::filesystem::path& path, BlobKind default_kind) {
  const std::string text = read_text_file(path, longest_blob_trace);
  if (text.find('\0') != std::string::npos) {
    throw InputError({path}, "has zero bytes in it, as UTF-16 and binary files do",
                     "save it as CSV in UTF-8");
  }
  const auto [header, separator] = likeliest_blob_header(text);
  Location where{path, header.line};
  const BlobColumns columns = blob_columns(header.fields, where);
  std::vector<BlobStep> steps;
  visit_csv(text, separator, [&](CsvRecord& record) {
    where.line = record.line;
    if (record.unclosed_quote)
      throw InputError(where, "a quote is never closed", "close or remove it");
    for (std::string& field : record.fields) boost::trim(field);
    if (record.line <= header.line || std::ranges::all_of(record.fields, &std::string::empty))
      return true;
    if (steps.size() == most_blob_steps) {
      throw InputError(
          where, fmt::format("the trace has more than the limit of {} steps", most_blob_steps),
          "replay its first part");
    }
    steps.push_back(blob_step(record.fields, columns, default_kind, where));
    return true;
  });
  if (!steps.empty()) return steps;
  throw InputError({path, header.line}, "no step follows the header",
                   "add rows like alloc,1,4096 and free,1");
}

}  // namespace heapline
