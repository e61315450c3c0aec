#include "native/probe/latencies.hpp"

#include <algorithm>

namespace heapline::native {
namespace {

// More than one step of any clock. A hit that took longer than its median by this was interrupted.
constexpr std::uint32_t interruption_ticks = 48;
// Enough that the clock's steps average out, and over too soon for the timing's cost to drift.
constexpr std::size_t neighbours = 64;

double usual_hit(std::span<const TimedAccess> timings) {
  std::vector<std::uint32_t> hits(timings.size());
  std::ranges::transform(timings, hits.begin(), &TimedAccess::again);
  const auto middle = hits.begin() + std::ssize(hits) / 2;
  std::ranges::nth_element(hits, middle);
  double sum = 0;
  for (const std::uint32_t ticks : hits) sum += std::min(ticks, *middle + interruption_ticks);
  return sum / static_cast<double>(hits.size());
}

}  // namespace

// Shared between two bins, so that means lose nothing.
void Latencies::add(double ticks, double samples) {
  const double place = std::clamp(ticks, least, most) - least;
  const auto bin = static_cast<std::size_t>(place);
  const double upper_share = place - static_cast<double>(bin);
  counts_[bin] += samples * (1 - upper_share);
  counts_[bin + 1] += samples * upper_share;
  samples_ += samples;
}

double Latencies::quantile(double share) const {
  double below = 0;
  for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
    below += counts_[bin];
    if (below >= share * samples_) return least + static_cast<double>(bin);
  }
  return most;
}

double Latencies::mean_of(const std::function<double(double)>& feature) const {
  double sum = 0;
  for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
    if (counts_[bin] != 0) sum += feature(least + static_cast<double>(bin)) * counts_[bin];
  }
  return sum / samples_;
}

void add_timings(std::span<const TimedAccess> timings, double weight, LatenciesBySite& sites) {
  while (!timings.empty()) {
    const auto group = timings.first(timings.size() < 2 * neighbours ? timings.size() : neighbours);
    const double hit = usual_hit(group);
    for (const TimedAccess timing : group) sites[timing.site()].add(timing.first() - hit, weight);
    timings = timings.subspan(group.size());
  }
}

}  // namespace heapline::native
