#include "cli/type_text.hpp"

#include <fmt/core.h>

#include <array>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <set>

#include "workload/parameters.hpp"

namespace heapline {
namespace {

const Location type_argument{"TYPE"};

FieldKind kind_named(const std::string& name) {
  using enum FieldKind;
  const Words names{"boolean", "byte", "char",   "short", "int",
                    "float",   "long", "double", "ref",   "Object"};
  constexpr std::array kinds{byte1, byte1, byte2, byte2,     byte4,
                             byte4, byte8, byte8, reference, reference};
  return kinds.at(index_of_word(boost::trim_copy(name), names, "type", type_argument));
}

}  // namespace

DescribedType parse_type(std::string_view text) {
  const std::string whole = boost::trim_copy(std::string(text));
  if (whole.empty() || same_word(whole, "Object")) return {};

  if (const auto bracket = whole.find('['); bracket != std::string::npos && whole.ends_with(']')) {
    const ParameterSpec length{.name = "the length", .summary = "", .most = INT32_MAX};
    const std::string digits =
        boost::trim_copy(whole.substr(bracket + 1, whole.size() - bracket - 2));
    if (digits.empty() || digits.find('[') != std::string::npos) {
      throw InputError(
          type_argument,
          fmt::format("{} {}", whole, digits.empty() ? "has no length" : "is several arrays"),
          digits.empty() ? fmt::format("write it like {}[16]", whole.substr(0, bracket))
                         : "ask for one at a time: the outer one is like ref[16]");
    }
    return {
        {},
        {kind_named(whole.substr(0, bracket))},
        static_cast<std::uint32_t>(std::get<std::uint64_t>(length.read(digits, type_argument)))};
  }
  DescribedType type;
  std::set<std::string> seen;
  std::vector<std::string> fields;
  for (const std::string& field : boost::split(fields, whole, [](char c) { return c == ','; })) {
    const std::size_t colon = field.find(':');
    const std::string name = boost::trim_copy(field.substr(0, colon));
    if (colon == std::string::npos || name.empty()) {
      throw InputError(type_argument, fmt::format("\"{}\" is not a field", field),
                       "write fields like b:byte,l:long,r:ref, or an array like ref[16]");
    }
    if (!seen.insert(name).second) {
      throw InputError(type_argument, fmt::format("two fields are called {}", name), "rename one");
    }
    type.names.push_back(name);
    type.fields.push_back(kind_named(field.substr(colon + 1)));
  }
  return type;
}

}  // namespace heapline
