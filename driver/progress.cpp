#include "driver/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "support/text.hpp"

namespace heapline {

constexpr const char* clear_line = "\r\033[K";

static std::string duration_text(double seconds) {
  return seconds < 120 ? fmt::format("{:.0f} s", seconds) : fmt::format("{:.0f} min", seconds / 60);
}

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
  tell(fmt::format("{} ({})", scenario_, times()));
}

std::string Progress::times() const {
  const double elapsed =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  const double done = done_.value_or(static_cast<double>(begun_) - 1);
  if (done <= 0) return duration_text(elapsed);
  const double left = elapsed * std::max(0.0, static_cast<double>(scenarios_) - done) / done;
  return fmt::format("{}, about {} left", duration_text(elapsed), duration_text(std::ceil(left)));
}

void Progress::step(std::string_view detail) const {
  if (!on_terminal_) return;
  // With wrapping off, since a line that wraps can't be rewritten.
  const std::string line = fmt::format("{}\033[?7l{}{}{} ({})\033[?7h", clear_line, scenario_,
                                       detail.empty() ? "" : ": ", detail, times());
  std::fputs(line.c_str(), stderr);
}

}  // namespace heapline
