#include "driver/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "support/text.hpp"

namespace heapline {

constexpr const char* clear_line = "\r\033[K";

// Not fmt::print, which would throw if stderr were closed or full.
void tell(std::string_view message) {
  std::fputs(fmt::format("heapline: {}\n", printable(message)).c_str(), stderr);
}

Progress::Progress(std::size_t scenarios, std::string_view activity)
    : scenarios_(scenarios), on_terminal_(isatty(STDERR_FILENO) != 0), activity_(activity) {
  if (!activity_.empty()) activity_ += ' ';
}

Progress::~Progress() {
  if (on_terminal_) std::fputs(clear_line, stderr);
}

void Progress::begin(std::string_view scenario) {
  scenario_ = fmt::format("[{}/{}] {}{}", ++begun_, scenarios_, activity_, scenario);
  step("");
  const auto now = std::chrono::steady_clock::now();
  if (on_terminal_ || now < next_logged_) return;
  next_logged_ = now + std::chrono::minutes(1);
  tell(scenario_);
}

void Progress::step(std::string_view detail) const {
  if (!on_terminal_) return;
  const auto elapsed =
      std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() - start_);
  // With wrapping off, since a line that wraps can't be rewritten.
  const std::string line = fmt::format("{}\033[?7l{}{}{} ({} s)\033[?7h", clear_line, scenario_,
                                       detail.empty() ? "" : ": ", detail, elapsed.count());
  std::fputs(line.c_str(), stderr);
}

}  // namespace heapline
