#include "report/document.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace heapline {

void Document::start_block(std::string_view title) {
  if (!text_.empty()) text_ += '\n';
  if (title.empty()) return;
  text_ +=
      view_.is_markdown ? fmt::format("**{}**\n\n", markdown_text(title)) : printable(title) + '\n';
}

void Document::add_wrapped(std::string_view start, std::string_view sentence) {
  const std::string whole = view_.is_markdown ? markdown_text(sentence) : printable(sentence);
  const bool wraps = !view_.is_markdown && view_.width > start.size();
  const std::size_t room = wraps ? view_.width - start.size() : whole.size();
  std::string indent(start);
  for (std::string_view rest = whole; !rest.empty(); indent.assign(start.size(), ' ')) {
    const std::size_t end =
        rest.size() <= room ? rest.size() : std::min(rest.rfind(' ', room), rest.size());
    text_ += fmt::format("{}{}\n", indent, rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
}

void Document::sentences(const std::vector<std::string>& sentences) {
  bool is_first = true;
  for (const std::string& sentence : sentences) {
    if (sentence.empty()) continue;
    if (std::exchange(is_first, false) || view_.is_markdown) start_block("");
    add_wrapped("", sentence);
  }
}

void Document::heading(std::string_view title) {
  start_block("");
  text_ += view_.is_markdown ? fmt::format("### {}\n", markdown_text(title))
                             : fmt::format("== {}\n", printable(title));
}

void Document::table(std::string_view title, const TextTable& table) {
  if (table.empty()) return;
  start_block(title);
  text_ += view_.is_markdown ? table.markdown() : table.text();
}

void Document::list(std::string_view title, const std::vector<std::string>& items) {
  if (!items.empty()) start_block(title);
  for (const std::string& item : items) add_wrapped("- ", item);
}

}  // namespace heapline
