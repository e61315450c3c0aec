#include "importers/report_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "importers/counter_report.hpp"

namespace heapline::reports {
namespace {

constexpr std::size_t longest_number = 64;

// Empty if the groups before `mark` are wrong. The last has three digits (four in Chinese locales);
// in Indian ones the others have two.
std::string without_digit_groups(std::string_view number, std::size_t mark) {
  std::string digits;
  for (std::string_view text = number.substr(0, mark);;) {
    const std::size_t size = std::min(text.find_first_not_of("0123456789"), text.size());
    const bool first = digits.empty();
    const bool last = size == text.size();
    const std::size_t least = first ? 1 : 2 + static_cast<std::size_t>(last);
    if (size < least || (size > 4 && !(first && last))) return "";
    digits += text.substr(0, size);
    if (last) return digits.append(number.substr(mark));
    if (!mentions(".,' ", text.substr(size, 1))) return "";
    text.remove_prefix(size + 1);
  }
}

}  // namespace

bool Lines::next() {
  while (!rest_.empty()) {
    ++number_;
    line_ = {rest_.begin(),
             std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; })};
    rest_.remove_prefix(line_.size());
    if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
    if (line_.size() > longest_report_line.count()) {
      throw InputError(
          where(),
          fmt::format("the line is longer than the limit of {}", format_size(longest_report_line)),
          "check that it is the file you meant");
    }
    if (line_.find_first_not_of(" \t,;|\"") != std::string_view::npos) return true;
  }
  return false;
}

CsvRow Lines::fields(char separator) const {
  CsvRow row;
  visit_csv(line_, separator, [&](CsvRecord& record) {
    row = std::move(record.fields);
    return false;
  });
  if (row.size() == most_csv_fields) {
    throw InputError(where(),
                     fmt::format("the row reaches the limit of {} fields", most_csv_fields),
                     "record fewer CPUs or events");
  }
  for (std::string& field : row) field = std::string(trimmed(field));
  while (!row.empty() && row.back().empty()) row.pop_back();
  return row;
}

std::optional<char> Lines::separator_between(std::string_view first,
                                             std::string_view second) const {
  const auto unquoted = [](std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(" \""), text.size()));
  };
  std::string_view rest = unquoted(line_);
  if (!starts_with_word(rest, first)) return std::nullopt;
  rest = unquoted(rest.substr(first.size()));
  if (rest.find_first_of(field_separators) != 0) return std::nullopt;
  return starts_with_word(unquoted(rest.substr(1)), second) ? std::optional(rest[0]) : std::nullopt;
}

std::pair<std::string_view, std::string_view> split_at(std::string_view text, char separator) {
  const std::string_view before = text.substr(0, text.find(separator));
  return {before, text.substr(std::min(before.size() + 1, text.size()))};
}

Words words_of(std::string_view line) {
  Words words;
  while (!(line = trimmed(line)).empty()) {
    words.push_back(line.substr(0, line.find_first_of(" \t")));
    line.remove_prefix(words.back().size());
  }
  return words;
}

bool starts_with_word(std::string_view text, std::string_view start) {
  return same_word(text.substr(0, start.size()), start);
}

bool starts_with_digit(std::string_view text) { return is_digits(text.substr(0, 1)); }

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

std::optional<Number> parse_decimal(std::string_view text) {
  if (text.size() > longest_number) return std::nullopt;
  std::string plain = lower_case(text);
  std::ranges::replace(plain, ',', '.');
  const char* const end = plain.data() + plain.size();
  double value = 0;
  const auto [rest, error] = std::from_chars(plain.data(), end, value);
  // So that no sum or product of them overflows.
  constexpr double largest = 1e100;
  if (error != std::errc{} || rest != end || !(std::abs(value) < largest)) return std::nullopt;

  const std::size_t mantissa = std::min(plain.find('e'), plain.size());
  const std::size_t point = plain.find('.');
  const double decimals = point < mantissa ? static_cast<double>(mantissa - point - 1) : 0;
  if (mantissa == plain.size() || value == 0) return Number{value, std::pow(10, -decimals) / 2};
  // PCM writes three digits, and drops zeros at the end: 4e+03.
  const double magnitude = std::floor(std::log10(std::abs(value)));
  return Number{value, std::pow(10, magnitude - std::max(decimals, 2.0)) / 2};
}

std::optional<double> decimal_value(std::string_view text) {
  const std::optional<Number> number = parse_decimal(text);
  return number ? std::optional(number->value) : std::nullopt;
}

std::optional<double> parse_count(std::string_view text) {
  if (!starts_with_digit(text) || text.size() > longest_number) return std::nullopt;
  if (mentions(text, "e")) return decimal_value(text);
  const std::size_t mark = text.find_last_of(".,");
  const std::size_t tail = text.size() - (mark + 1);
  const bool is_group = (tail == 3 && mark <= 3 && text.front() != '0') ||
                        (tail == 4 && mark <= 4 && text[mark] == ',');
  const bool has_decimals =
      mark != std::string_view::npos && !is_group && text.find(text[mark]) == mark;
  return decimal_value(without_digit_groups(text, has_decimals ? mark : text.size()));
}

std::optional<Number> DecimalReader::read(std::string_view text, const Lines& line) {
  const std::size_t last = text.find_last_of(".,");
  if (last == std::string_view::npos) return parse_decimal(text);
  const bool grouped = mentions(text, text[last] == '.' ? "," : ".");
  const auto number = parse_decimal(grouped ? without_digit_groups(text, last) : std::string(text));
  if (number && mark_ == 0) mark_ = text[last];
  if (number && mark_ != text[last]) {
    throw InputError(
        line.where(),
        fmt::format("{} is ambiguous, since earlier numbers have '{}' before their decimals",
                    excerpt(text), mark_),
        "save the file with one decimal mark and no thousands separators");
  }
  return number;
}

std::optional<double> nanoseconds_in(std::string_view unit) {
  static const std::map<std::string_view, double> units{
      {"ns", 1},     {"us", 1e3},    {"ms", 1e6},     {"s", 1e9},
      {"min", 60e9}, {"hr", 3600e9}, {"day", 86400e9}};
  const auto found = units.find(lower_case(unit));
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

std::string plain_json(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_primitive() && !value.is_null() ? value.dump() : "";
}

std::string text_at(const Json& object, std::string_view key) {
  return plain_json(member_of(object, key));
}

// Some are written as strings.
std::optional<double> number_at(const Json& object, std::string_view key) {
  return decimal_value(text_at(object, key));
}

Json whole_document(const ReportText& text) {
  if (text.all.size() > longest_json_report.count()) {
    throw InputError(
        {text.file},
        fmt::format("is longer than the limit of {} for JSON", format_size(longest_json_report)),
        "split it, or record fewer benchmarks");
  }
  return parse_json(text.all, {text.file});
}

}  // namespace heapline::reports
