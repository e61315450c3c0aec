#include "report/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/text.hpp"

namespace heapline {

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

}  // namespace heapline
