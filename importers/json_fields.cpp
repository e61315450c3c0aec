#include "importers/json_fields.hpp"

#include <fmt/core.h>

#include "importers/report_builder.hpp"

namespace heapline::reports {

std::string plain_json(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_primitive() && !value.is_null() ? value.dump() : "";
}

std::string text_at(const Json& object, std::string_view key) {
  return plain_json(member_of(object, key));
}

// Some are written as strings.
std::optional<double> number_at(const Json& object, std::string_view key) {
  const std::optional<Number> number = parse_decimal(text_at(object, key));
  return number ? std::optional(number->value) : std::nullopt;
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
