#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

namespace heapline::native {

// Each address is timed twice. The second time is sure to hit, so it shows what the timing itself
// cost at that very moment; on a shared core that drifts by more than an L2 hit takes.
struct TimedAccess {
  static constexpr unsigned tick_bits = 12;
  static constexpr std::uint32_t most_ticks = (1U << tick_bits) - 1;

  std::uint32_t bits;

  [[nodiscard]] std::uint8_t site() const {
    return static_cast<std::uint8_t>(bits >> 2 * tick_bits);
  }
  [[nodiscard]] std::uint32_t first() const { return bits >> tick_bits & most_ticks; }
  [[nodiscard]] std::uint32_t again() const { return bits & most_ticks; }
};

// A distribution of times, in ticks beyond what a hit took alongside.
class Latencies {
 public:
  void add(double ticks, double samples);

  [[nodiscard]] double samples() const { return samples_; }
  // These two need at least one sample.
  [[nodiscard]] double quantile(double share) const;
  [[nodiscard]] double mean_of(const std::function<double(double)>& feature) const;

 private:
  static constexpr double least = -128, most = 1023;

  std::vector<double> counts_ = std::vector<double>(static_cast<std::size_t>(most - least) + 2);
  double samples_ = 0;
};

using LatenciesBySite = std::map<std::uint8_t, Latencies>;  // by the site's number

// In the order in which they were taken. Each counts `weight` times.
void add_timings(std::span<const TimedAccess> timings, double weight, LatenciesBySite& sites);

}  // namespace heapline::native
