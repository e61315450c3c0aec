#include "sim/period_finder.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace heapline::sim {
namespace {

// Fewer could repeat by chance.
constexpr std::size_t fewest_addresses = 256;

// The length less that of the longest border, as in Knuth, Morris and Pratt's search.
std::size_t shortest_period(std::span<const Address> addresses) {
  std::vector<std::uint32_t> borders(addresses.size());
  for (std::size_t i = 1; i < addresses.size(); ++i) {
    std::uint32_t border = borders[i - 1];
    while (border > 0 && addresses[i] != addresses[border]) border = borders[border - 1];
    borders[i] = addresses[i] == addresses[border] ? border + 1 : 0;
  }
  return addresses.size() - borders.back();
}

}  // namespace

void PeriodFinder::keep(std::span<const Access> accesses) {
  for (const Access& access : accesses) {
    if (access.thread == 0) sample_.push_back(access.address);
  }
}

void PeriodFinder::begin_window() {
  is_open_ = true;
  accesses_ = 0;
  sample_.clear();
  sample_.reserve(sample_limit + sample_limit / 64);
}

void PeriodFinder::end_window(Operations operations) {
  accesses_per_operation_ =
      static_cast<double>(accesses_) / static_cast<double>(std::max<Operations>(1, operations));
  is_open_ = false;
}

std::optional<Operations> PeriodFinder::period() const {
  // A window starts where a phase does, with slow paths that the later rounds no longer take.
  const auto settled = std::span(sample_).last(sample_.size() / 2);
  if (settled.size() < fewest_addresses) return std::nullopt;
  const std::size_t length = shortest_period(settled);
  if (2 * length > settled.size()) return std::nullopt;
  return std::max<Operations>(1,
                              std::llround(static_cast<double>(length) / accesses_per_operation_));
}

}  // namespace heapline::sim
