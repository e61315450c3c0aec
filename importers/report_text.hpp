#pragma once

#include <optional>

#include "support/csv.hpp"
#include "support/json_input.hpp"
#include "support/text.hpp"

// The lines, fields and numbers of a report, in whatever locale it was written.
namespace heapline::reports {

using Json = nlohmann::ordered_json;

struct ReportText {
  std::string file;
  std::string_view all;
};

// Steps through the lines that hold more than blanks and separators.
class Lines {
 public:
  explicit Lines(const ReportText& text) : text_(&text), rest_(text.all) {}

  // False at the end.
  bool next();

  [[nodiscard]] std::string_view text() const { return line_; }  // without its ending
  [[nodiscard]] std::uint32_t number() const { return number_; }
  [[nodiscard]] Location where() const { return {text_->file, number_}; }
  [[nodiscard]] bool lacks_ending() const { return line_.end() == text_->all.end(); }

  // Without the empty ones at the end.
  [[nodiscard]] CsvRow fields(char separator) const;

  // What stands between `first` and `second`, if those are the line's first fields.
  [[nodiscard]] std::optional<char> separator_between(std::string_view first,
                                                      std::string_view second) const;

 private:
  const ReportText* text_;
  std::string_view rest_, line_;
  std::uint32_t number_ = 0;
};

// Formats that any line might start are looked for only this far.
inline constexpr std::uint32_t lines_to_search = 100'000;

inline constexpr std::string_view field_separators = ",;\t|";

// What stands before the first `separator`, and what after it.
std::pair<std::string_view, std::string_view> split_at(std::string_view text, char separator);
Words words_of(std::string_view line);
bool starts_with_word(std::string_view text, std::string_view start);  // as same_word
bool starts_with_digit(std::string_view text);
bool is_digits(std::string_view text);

struct Number {
  double value;
  double rounding;  // half a unit of its last digit
};

// With no digit groups, and a point or a comma before any decimals.
std::optional<Number> parse_decimal(std::string_view text);
std::optional<double> decimal_value(std::string_view text);

// With digits grouped by points, commas, apostrophes or spaces, or not at all. perf and PCM never
// give a count three decimals, so "13.445" is whole. Never negative.
std::optional<double> parse_count(std::string_view text);

// Reads one file's decimals. Its first decimal mark is binding, so that "1,234" after "0.5" is
// never taken for 1.234.
class DecimalReader {
 public:
  std::optional<Number> read(std::string_view text, const Lines& line);

 private:
  char mark_ = 0;
};

// Empty unless `unit` is one of time.
std::optional<double> nanoseconds_in(std::string_view unit);

Json whole_document(const ReportText& text);
std::string plain_json(const Json& value);  // empty for null, an array or an object
std::string text_at(const Json& object, std::string_view key);
std::optional<double> number_at(const Json& object, std::string_view key);

}  // namespace heapline::reports
