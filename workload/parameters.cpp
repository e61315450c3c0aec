#include "workload/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <stdexcept>

namespace heapline {

// Rounded, a limit could be a size that is refused.
static std::string limit_text(Bytes size) {
  const std::string rounded = format_size(size);
  const bool is_exact = rounded.find('.') == std::string::npos && parse_size(rounded, {}) == size;
  return is_exact ? rounded : fmt::format("{} B", size.count());
}

std::string to_text(const ParameterValue& value) {
  return std::visit([](const auto& held) { return fmt::to_string(held); }, value);
}

ParameterSpec ParameterSpec::one_of(std::string_view name, std::string_view summary,
                                    Words choices) {
  return {.name = name,
          .summary = summary,
          .kind = Kind::choice,
          .preset = std::string(choices.front()),
          .choices = std::move(choices)};
}

std::string ParameterSpec::allowed() const {
  switch (kind) {
    case Kind::count: return fmt::format("a whole number from {} to {}", least, most);
    case Kind::power_of_two: return fmt::format("a power of two from {} to {}", least, most);
    case Kind::size:
      return fmt::format("a multiple of 8 bytes from {} to {}", limit_text(Bytes{least}),
                         limit_text(Bytes{most}));
    case Kind::byte_count:
      return fmt::format("a size from {} to {}", limit_text(Bytes{least}), limit_text(Bytes{most}));
    case Kind::path: return "a file's path";
    case Kind::choice: break;
  }
  return fmt::to_string(fmt::join(choices, ", "));
}

ParameterValue ParameterSpec::read(std::string_view text, const Location& where) const {
  if (kind == Kind::choice) return std::string(choices[index_of_word(text, choices, name, where)]);
  if (kind == Kind::path) {
    if (text.empty())
      throw InputError(where, fmt::format("{} is empty", name), "give " + allowed());
    return std::string(text);
  }

  std::uint64_t number = 0;
  bool fits = false;
  if (kind == Kind::size || kind == Kind::byte_count) {
    number = parse_size(text, where).count();
    fits = kind == Kind::byte_count || number % 8 == 0;
  } else {
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    fits = error == std::errc{} && rest == text.data() + text.size() &&
           (kind == Kind::count || std::has_single_bit(number));
  }
  if (!fits || number < least || number > most) {
    throw InputError(where, fmt::format("{} can't be {}", name, text), "give " + allowed());
  }
  return number;
}

void Parameters::set(std::string_view name, ParameterValue value) {
  for (auto& [key, held] : values_) {
    if (key != name) continue;
    held = std::move(value);
    return;
  }
  values_.emplace_back(name, std::move(value));
}

const ParameterValue* Parameters::find(std::string_view name) const {
  const auto found = std::ranges::find_if(values_, [&](const auto& v) { return v.first == name; });
  return found == values_.end() ? nullptr : &found->second;
}

const ParameterValue& Parameters::at(std::string_view name) const {
  if (const ParameterValue* value = find(name)) return *value;
  throw std::logic_error(fmt::format("the scenario has no {}", name));
}

std::uint64_t Parameters::count(std::string_view name) const {
  return std::get<std::uint64_t>(at(name));
}

const std::string& Parameters::word(std::string_view name) const {
  return std::get<std::string>(at(name));
}

}  // namespace heapline
