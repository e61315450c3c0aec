#pragma once

#include "record/codec.hpp"

namespace heapline {

enum class Align : std::uint8_t { left, right };

// Aligned columns of ASCII, in the order in which they are first named. One that stays empty is
// not shown.
class TextTable {
 public:
  void next_row() { ++rows_; }
  void put(std::string_view column, std::string text, Align align = Align::left) {
    put(column, Role::figure, std::move(text), align);
  }
  void put_number(std::string_view column, std::string text) {
    put(column, std::move(text), Align::right);
  }
  // In a column of its own, even if users have called their key as another column is called.
  void put_key(std::string_view key, std::string text, Align align) {
    put(key, Role::key, std::move(text), align);
  }
  // A percentage, in a column headed "%" that goes with the named one.
  void put_beside(std::string_view column, std::string text) {
    put(column, Role::share, std::move(text), Align::right);
  }

  [[nodiscard]] bool empty() const { return rows_ == 0; }
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string markdown() const;

 private:
  enum class Role : std::uint8_t { figure, key, share };

  struct Column {
    std::string name;
    Role role;
    Texts cells;  // the header first
    Align align = Align::left;
    std::size_t width = 0;  // of the cells below the header
  };

  void put(std::string_view column, Role role, std::string text, Align align);

  std::vector<Column> columns_;
  std::size_t rows_ = 0;
};

// For a table: whole numbers in full, others to about five digits.
std::string figure_text(double value);

// "+-0.12", or "0.3 to 3.2" if it is lopsided. Empty if it is below the digits shown.
std::string reach_text(const Interval& interval);

// With all that Markdown would act on escaped.
std::string markdown_text(std::string_view text);

std::string csv_of_rows(const Json& rows);
std::string table_of_rows(const Json& rows);

}  // namespace heapline
