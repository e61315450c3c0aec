#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace heapline {

// A message on stderr.
void tell(std::string_view message);

// On stderr: one line that rewrites itself on a terminal. A log gets a line now and then, and only
// from a long job, so that the answer stays at its top.
class Progress {
 public:
  explicit Progress(std::size_t scenarios, std::string_view activity = "");
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void begin(std::string_view scenario);
  // For work that overlaps. Otherwise all are done but the last that began.
  void set_done(double scenarios) { done_ = scenarios; }
  void step(std::string_view detail) const;

 private:
  [[nodiscard]] std::string times() const;

  std::size_t scenarios_, begun_ = 0;
  std::optional<double> done_;
  bool on_terminal_;
  std::string activity_, scenario_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point next_logged_ = start_ + std::chrono::minutes(3);
};

}  // namespace heapline
