#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <set>

#include "cli/command.hpp"
#include "workload/scenario.hpp"

namespace heapline::commands::layout {

struct Options {
  std::string type;
  std::optional<std::string> layout;
  std::string barrier = "none", alignment = "8";
};

void add_flags(CLI::App& command, Options& options) {
  command
      .add_option("TYPE", options.type, "Fields like b:byte,l:long,r:ref, or an array like ref[16]")
      ->required();
  command.add_option("--layout", options.layout, "Default: compressed, if the barrier allows it");
  command.add_option("--barrier", options.barrier)->capture_default_str();
  command.add_option("--alignment", options.alignment, "In bytes")
      ->type_name("N")
      ->capture_default_str();
}

// A class as the user describes it.
struct DescribedType {
  Texts names;
  std::vector<FieldKind> fields;        // an array's one: its element
  std::optional<std::uint32_t> length;  // set for arrays
};

const Location type_argument{"TYPE"};

FieldKind kind_named(const std::string& name) {
  using enum FieldKind;
  const Words names{"boolean", "byte", "char",   "short", "int",
                    "float",   "long", "double", "ref",   "Object"};
  constexpr std::array kinds{byte1, byte1, byte2, byte2,     byte4,
                             byte4, byte8, byte8, reference, reference};
  return kinds.at(index_of_word(boost::trim_copy(name), names, "type", type_argument));
}

// "b:byte,l:long,r:ref" or "ref[16]". No text, or "Object", is a class with no fields.
DescribedType parse_type(const std::string& text) {
  const std::string whole = boost::trim_copy(text);
  if (whole.empty() || same_word(whole, "Object")) return {};

  if (const auto bracket = whole.find('['); bracket != std::string::npos && whole.ends_with(']')) {
    const ParameterSpec length{.name = "the length", .summary = "", .most = INT32_MAX};
    const std::string digits =
        boost::trim_copy(whole.substr(bracket + 1, whole.size() - bracket - 2));
    const std::string element = whole.substr(0, bracket);
    if (digits.empty())
      throw InputError(type_argument, whole + " has no length",
                       "write it like " + element + "[16]");
    if (digits.find('[') != std::string::npos) {
      throw InputError(type_argument, whole + " is several arrays",
                       "ask for one at a time: the outer one is like ref[16]");
    }
    return {
        {},
        {kind_named(element)},
        static_cast<std::uint32_t>(std::get<std::uint64_t>(length.read(digits, type_argument)))};
  }
  DescribedType type;
  std::set<std::string> seen;
  Texts fields;
  for (const std::string& field : boost::split(fields, whole, [](char c) { return c == ','; })) {
    const std::size_t colon = field.find(':');
    const std::string name = boost::trim_copy(field.substr(0, colon));
    if (colon == std::string::npos || name.empty()) {
      throw InputError(type_argument, fmt::format("\"{}\" is not a field", field),
                       "write fields like b:byte,l:long,r:ref, or an array like ref[16]");
    }
    if (!seen.insert(name).second)
      throw InputError(type_argument, "two fields are called " + name, "rename one");
    type.names.push_back(name);
    type.fields.push_back(kind_named(field.substr(colon + 1)));
  }
  return type;
}

struct Part {
  std::int64_t offset;
  Bytes size;
  std::string what;
};

std::int64_t signed_offset(Bytes offset) { return static_cast<std::int64_t>(offset.count()); }

Parameters parameters_from(const Options& options) {
  Parameters parameters;
  const auto take = [&](std::string_view key, std::string_view text) {
    parameters.set(key, common_parameter(key).read(text, {fmt::format("--{}", key)}));
  };
  take("barrier", options.barrier);
  take("alignment", options.alignment);
  const BarrierKind& barrier = barrier_named(parameters.word("barrier"));
  take("layout",
       options.layout.value_or(barrier.needs_wide_references ? "wide-refs" : "compressed"));
  if (const auto conflict = conflict_between(barrier, layout_of(parameters)))
    throw InputError({"--layout"}, conflict->cause, conflict->remedy);
  return parameters;
}

std::vector<Part> header_parts(const Layout& layout) {
  const bool has_class = layout.header() > 8_B;
  std::vector<Part> parts{{0, 8_B, has_class ? "(mark word)" : "(mark word, with the class)"}};
  if (has_class) parts.push_back({8, layout.header() - 8_B, "(class)"});
  if (layout.forwarding_word)
    parts.push_back({-signed_offset(Layout::forwarding_word_distance), 8_B, "(forwarding word)"});
  return parts;
}

Json rows_with_padding(std::vector<Part> parts, std::int64_t start, Bytes size) {
  std::ranges::sort(parts, {}, &Part::offset);
  parts.push_back({start + signed_offset(size), 0_B, ""});
  Json rows = Json::array();
  std::int64_t end = start;
  for (const Part& part : parts) {
    if (part.offset > end)
      rows.push_back({{"offset", end}, {"bytes", part.offset - end}, {"what", "(padding)"}});
    if (part.size > 0_B)
      rows.push_back({{"offset", part.offset}, {"bytes", part.size.count()}, {"what", part.what}});
    end = part.offset + signed_offset(part.size);
  }
  return rows;
}

Exit act(const Options& options, const Output& output) {
  const Layout layout = layout_of(parameters_from(options));
  const DescribedType type = parse_type(options.type);
  Json json{{"layout", layout.kind.name}, {"alignment", layout.alignment.count()}};
  std::vector<Part> parts = header_parts(layout);
  Bytes size;
  if (type.length) {
    const FieldKind element = type.fields.front();
    size = layout.array_size(element, *type.length);
    const Bytes base = layout.array_base(element), each = layout.size_of(element);
    json["array_base"] = base.count();
    json["element_bytes"] = each.count();
    parts.push_back({signed_offset(layout.header()), 4_B, "(length)"});
    parts.push_back(
        {signed_offset(base), each * *type.length, fmt::format("{} elements", *type.length)});
  } else {
    const InstanceShape shape = layout.place(type.fields);
    size = shape.size;
    json["fields"] = Json::object();
    for (std::size_t i = 0; i < type.fields.size(); ++i) {
      json["fields"][type.names[i]] = shape.offsets[i].count();
      parts.push_back(
          {signed_offset(shape.offsets[i]), layout.size_of(type.fields[i]), type.names[i]});
    }
  }
  json["size"] = size.count();
  const Json rows = rows_with_padding(parts, -signed_offset(layout.prefix()), size);
  const std::string table =
      fmt::format("{} bytes with layout {}, aligned to {}\n\n{}", size.count(), layout.kind.name,
                  layout.alignment.count(), table_of_rows(rows));
  output.print(table, json, rows);
  return Exit::done;
}

const Command command("layout", "Show an object's size and offsets", usual_formats, add_flags, act);

}  // namespace heapline::commands::layout
