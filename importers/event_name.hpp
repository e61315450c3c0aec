#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace heapline::reports {

// What is left of "cpu_core/L1-dcache-loads/u", "r08d1:u" or "L1D:REPLACEMENT" once the ways of
// perf, libpfm4 and PCM to spell it are taken off.
struct EventName {
  std::string pmu;                    // empty for the CPU's only one
  std::string name;                   // in lower case, with '_' for '-' and '.' for ':'
  std::optional<std::uint64_t> code;  // of a raw event: umask << 8 | event select
  bool kernel_only = false;

  [[nodiscard]] bool counts_instructions() const;
  [[nodiscard]] bool counts_progress() const;  // instructions or cycles
  [[nodiscard]] bool is_hardware() const;      // as far as its name tells
};

EventName parse_event_name(std::string_view spelling);

// An event-select register without the bits that say in which modes to count.
constexpr std::uint64_t code_in_register(std::uint64_t bits) {
  return bits & ~std::uint64_t{0x530000};
}

std::optional<std::uint64_t> parse_hexadecimal(std::string_view digits);

}  // namespace heapline::reports
