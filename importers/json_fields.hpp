#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "importers/report_text.hpp"
#include "support/json_input.hpp"

// What the formats that are JSON share.
namespace heapline::reports {

using Json = nlohmann::ordered_json;

Json whole_document(const ReportText& text);

// Empty for null, an array or an object.
std::string plain_json(const Json& value);
std::string text_at(const Json& object, std::string_view key);
std::optional<double> number_at(const Json& object, std::string_view key);

}  // namespace heapline::reports
