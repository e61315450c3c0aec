#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/text_table.hpp"

namespace heapline {

// How much to show, and for what kind of reader.
struct View {
  bool is_markdown = false;
  std::size_t width = 0;  // of the terminal, to which sentences are wrapped; 0: there is none
  bool details = false, sites = false;
};

// Sentences, tables and lists, as plain text or as Markdown. What users wrote stays text in both.
class Document {
 public:
  explicit Document(View view) : view_(view) {}

  // Empty ones are left out.
  void sentences(const std::vector<std::string>& sentences);
  void heading(std::string_view title);
  void table(std::string_view title, const TextTable& table);
  void list(std::string_view title, const std::vector<std::string>& items);

  [[nodiscard]] const View& view() const { return view_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void start_block(std::string_view title);
  void add_wrapped(std::string_view start, std::string_view sentence);

  View view_;
  std::string text_;
};

}  // namespace heapline
