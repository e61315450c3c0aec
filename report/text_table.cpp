#include "report/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/csv.hpp"
#include "support/text.hpp"

namespace heapline {
namespace {

std::string with_digits(double value, int digits) {
  const double size = std::abs(value);
  if (size >= std::pow(10, digits) && size < 1e20) return fmt::format("{:.0f}", value);
  return fmt::format("{:.{}g}", value, size >= 1 ? digits + 1 : digits);
}

std::string plain_text(const Json& cell) {
  return cell.is_string() ? cell.get<std::string>() : cell.dump();
}

// "a.b" for "/a/b".
std::string column_at(const std::string& pointer) {
  return boost::replace_all_copy(pointer.substr(1), "/", ".");
}

}  // namespace

std::string figure_text(double value) { return with_digits(value, 5); }

std::string reach_text(const Interval& interval) {
  const double below = interval.value - interval.low;
  const double above = interval.high - interval.value;
  if (below + above <= 1e-5 * std::abs(interval.value)) return "";
  if (std::abs(above - below) <= 0.2 * above) return "+-" + with_digits(std::max(above, below), 2);
  return fmt::format("{} to {}", with_digits(interval.low, 3), with_digits(interval.high, 3));
}

void TextTable::put(std::string_view column, Role role, std::string text, Align align) {
  auto found = std::ranges::find_if(
      columns_, [&](const Column& c) { return c.name == column && c.role == role; });
  if (found == columns_.end())
    found = columns_.insert(
        found, {std::string(column), role, {role == Role::share ? "%" : printable(column)}});
  text = printable(text);
  if (text.empty()) return;
  found->align = align;
  found->width = std::max(found->width, text.size());
  found->cells.resize(rows_ + 1);
  found->cells.back() = std::move(text);
}

std::string TextTable::text() const {
  std::string text;
  for (std::size_t row = 0; row <= rows_; ++row) {
    std::string line;
    for (const Column& column : columns_) {
      if (column.width == 0) continue;
      const std::string cell = row < column.cells.size() ? column.cells[row] : "";
      const std::size_t width = std::max(column.width, column.cells.front().size());
      line += column.align == Align::left ? fmt::format("{:<{}}  ", cell, width)
                                          : fmt::format("{:>{}}  ", cell, width);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string TextTable::markdown() const {
  std::string text, rule;
  for (std::size_t row = 0; row <= rows_; ++row) {
    for (const Column& column : columns_) {
      if (column.width == 0) continue;
      text +=
          fmt::format("| {} ", row < column.cells.size() ? markdown_text(column.cells[row]) : "");
      if (row == 0) rule += column.align == Align::left ? "|---" : "|--:";
    }
    text += row == 0 ? "|\n" + rule + "|\n" : "|\n";
  }
  return text;
}

std::string markdown_text(std::string_view text) {
  const std::string plain = printable(text);
  const auto is_letter = [&](std::size_t at) {
    return at < plain.size() && std::isalnum(static_cast<unsigned char>(plain[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const char c = plain[at];
    const bool is_inside_a_word = c == '_' && is_letter(at - 1) && is_letter(at + 1);
    if (std::string_view("\\`*_[]<>|&~$#").find(c) != std::string_view::npos && !is_inside_a_word)
      escaped += '\\';
    escaped += c;
    if (c == '@') escaped += "&#8203;";  // or a pull request would notify someone of that name
  }
  return escaped;
}

std::string csv_of_rows(const Json& rows) {
  std::map<std::string, std::size_t> places;  // in the order in which the columns first appear
  std::vector<Texts> lines(1);
  for (const Json& row : rows) {
    Texts& fields = lines.emplace_back();
    for (const Json flat = row.flatten(); const auto& [pointer, cell] : flat.items()) {
      if (cell.is_null()) continue;
      const auto [place, is_new] = places.emplace(pointer, places.size());
      if (is_new) lines.front().push_back(csv_text(column_at(pointer)));
      fields.resize(places.size());
      fields[place->second] = cell.is_string() ? csv_text(plain_text(cell)) : cell.dump();
    }
  }
  std::string text;
  for (Texts& fields : lines) {
    fields.resize(places.size());
    text += fmt::format("{}\n", fmt::join(fields, ","));
  }
  return text;
}

std::string table_of_rows(const Json& rows) {
  TextTable table;
  for (const Json& row : rows) {
    table.next_row();
    for (const Json flat = row.flatten(); const auto& [pointer, cell] : flat.items()) {
      if (cell.is_null()) continue;
      table.put(column_at(pointer), plain_text(cell),
                cell.is_number() ? Align::right : Align::left);
    }
  }
  return table.text();
}

}  // namespace heapline
