#include "support/units.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

#include "support/spelling.hpp"
#include "support/text.hpp"

namespace heapline {
namespace {

struct Unit {
  std::array<std::string_view, 3> spellings;
  Bytes size;
};
constexpr std::array size_units{
    Unit{{"B", "bytes", ""}, 1_B},      Unit{{"KiB", "KB", "K"}, 1_KiB},
    Unit{{"MiB", "MB", "M"}, 1_MiB},    Unit{{"GiB", "GB", "G"}, 1_GiB},
    Unit{{"TiB", "TB", "T"}, 1024_GiB},
};

// Doubles hold every whole number below this.
constexpr double largest_size = 0x1p53;

}  // namespace

Bytes parse_size(std::string_view text, const Location& where) {
  const auto refuse = [&](std::string_view cause) {
    return InputError(where, fmt::format("the size {} {}", excerpt(text), cause),
                      R"(write it like 4096, "32KiB" or "1.25MiB")");
  };
  if (text.find(',') != std::string_view::npos) {
    throw refuse("has a comma, which may mark decimals or thousands");
  }
  const std::string_view size = trimmed(text);
  double number = 0;
  const auto [rest, error] =
      std::from_chars(size.begin(), size.end(), number, std::chars_format::fixed);
  if (error != std::errc{} || !(number >= 0)) throw refuse("is not a number of bytes");

  const std::string_view suffix = trimmed({rest, size.end()});
  for (const Unit& unit : size_units) {
    for (const std::string_view spelling : unit.spellings) {
      if (!same_word(spelling, suffix)) continue;
      const double bytes = number * static_cast<double>(unit.size.count());
      if (bytes >= largest_size) throw refuse("is too large");
      if (bytes != std::floor(bytes)) throw refuse("is not a whole number of bytes");
      return Bytes{static_cast<std::uint64_t>(bytes)};
    }
  }
  throw refuse("has an unknown unit");
}

std::string format_size(Bytes size) {
  const Unit* best = size_units.data();
  for (const Unit& unit : size_units) {
    if (size >= unit.size) best = &unit;
  }
  const double scaled = static_cast<double>(size.count()) / static_cast<double>(best->size.count());
  return fmt::format("{:g} {}", std::round(scaled * 100) / 100, best->spellings.front());
}

std::string exact_size(Bytes size) {
  std::string text = std::to_string(size.count());
  for (const Unit& unit : size_units) {
    if (unit.size > 1_B && size >= unit.size && size % unit.size == 0_B)
      text = fmt::format("{}{}", size / unit.size, unit.spellings.front());
  }
  return text;
}

}  // namespace heapline
