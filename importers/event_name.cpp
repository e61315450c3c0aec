#include <algorithm>
#include <charconv>

#include "importers/counter_report.hpp"
#include "importers/report_text.hpp"

namespace heapline::reports {
namespace {

constexpr std::uint64_t mode_bits = 0x530000;

std::optional<std::uint64_t> parse_in_base(std::string_view digits, int base) {
  if (base == 16 && starts_with_word(digits, "0x")) digits.remove_prefix(2);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  return error == std::errc{} && end == digits.end() ? std::optional(number) : std::nullopt;
}

// Of "event=0xd1,umask=0x08". A term such as cmask makes it another event than any that is mapped.
std::optional<std::uint64_t> code_of_terms(std::string_view terms) {
  std::uint64_t code = 0;
  while (!terms.empty()) {
    const auto [term, rest] = split_at(terms, ',');
    const auto [key, text] = split_at(term, '=');
    terms = rest;
    if (key == "name" || key == "period") continue;
    const auto value = parse_in_base(text, text.starts_with("0x") ? 16 : 10);
    if (!value) return std::nullopt;
    const bool in_code = key == "config" || key == "umask" || (key == "event" && *value <= 0xFF);
    if (!in_code && *value != 0) return std::nullopt;
    code |= key == "umask" ? *value << 8 : *value;
  }
  return code & ~mode_bits;
}

}  // namespace

std::optional<std::uint64_t> code_in_register(std::string_view digits) {
  const std::optional<std::uint64_t> bits = parse_in_base(digits, 16);
  return bits ? *bits & ~mode_bits : bits;
}

EventName parse_event_name(std::string_view spelling) {
  constexpr std::size_t none = std::string_view::npos;
  EventName event;
  const std::string lower = lower_case(spelling);
  std::string_view name = lower;
  std::string modifiers;
  if (const std::size_t bracket = name.find(" ["); bracket != none && name.ends_with(']')) {
    event.pmu = name.substr(bracket + 2, name.size() - bracket - 3);
    name = name.substr(0, bracket);
  }
  if (const std::size_t open = name.find('/'), close = name.rfind('/'); open != close) {
    event.pmu = name.substr(0, open);
    modifiers = name.substr(close + 1);
    name = name.substr(open + 1, close - open - 1);
  }
  if (const std::size_t colons = name.find("::"); colons != none) name.remove_prefix(colons + 2);
  if (const std::size_t colon = name.rfind(':');
      colon != none && name.find_first_not_of("ukhigpsdweb", colon + 1) == none) {
    modifiers += name.substr(colon + 1);
    name = name.substr(0, colon);
  }
  if (event.pmu == "cpu") event.pmu.clear();
  event.kernel_only = mentions(modifiers, "k") && !mentions(modifiers, "u");
  if (name.starts_with('r')) event.code = code_in_register(name.substr(1));
  if (mentions(name, "=")) event.code = code_of_terms(name);
  event.name = name;
  std::ranges::replace(event.name, '-', '_');
  std::ranges::replace(event.name, ':', '.');
  return event;
}

bool EventName::counts_instructions() const {
  return is_among(name, {"instructions", "inst", "instructionsretired", "inst_retired.any",
                         "inst_retired.any_p", "instruction_retired", "instructions_retired",
                         "retired_instructions", "ex_ret_instr", "perf_count_hw_instructions"});
}

bool EventName::counts_progress() const {
  return counts_instructions() ||
         is_among(name, {"cycles", "cpu_cycles", "cpu_clk_unhalted.thread"});
}

bool EventName::is_hardware() const {
  static const Words starts = words_of(
      "l1_ l1d l2_ llc_ dtlb_ itlb_ icache cache_misses cache_references branches branch_ "
      "mem_load mem_inst mem_uops longest_lat ls_ stalled_cycles ref_cycles");
  return code || counts_progress() ||
         std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

}  // namespace heapline::reports
