#include "sim/explain/miss_curve.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

namespace heapline::sim {

MissCurve::MissCurve(const Machine& machine, const MachineLevel<Cache>& first) {
  const Bytes line = (machine.*first.member).value().line.value;
  std::map<Bytes, std::string> levels_by_size;
  for (Bytes size = std::max(1_KiB, line * 2); size / line <= std::uint64_t{1} << 31;
       size += size) {
    levels_by_size[size];
    levels_by_size[size + size / 2];
  }
  for (const auto& [name, member] : cache_levels) {
    if (!(machine.*member) || (name.starts_with("l1") && name != first.name)) continue;
    std::string& levels = levels_by_size[(machine.*member)->size.value];
    levels.append(levels.empty() ? "" : " ").append(name);
  }
  for (const auto& [size, levels] : levels_by_size) {
    points_.push_back({.size = size, .levels = levels});
    ways_.push_back(size / line);
  }
  first_hits_.resize(points_.size() + 1);
  ways_.push_back(~std::uint64_t{0});
  for (std::uint32_t distance = 0; distance < near; ++distance)
    near_points_.push_back(static_cast<std::uint8_t>(first_point_past(distance, 0)));
  for (unsigned width = 0; width <= 32; ++width)
    points_by_width_.push_back(first_point_past(std::uint64_t{1} << width >> 1, 0));
}

std::size_t MissCurve::first_point_past(std::uint64_t distance, std::size_t from) const {
  while (ways_[from] <= distance) ++from;
  return from;
}

void MissCurve::add(const Reuse& reuse) {
  if (reuse.state != Reuse::State::held) {
    ++first_hits_.back();
  } else if (reuse.distance < near) {
    ++first_hits_[near_points_[reuse.distance]];
  } else {
    ++first_hits_[first_point_past(reuse.distance,
                                   points_by_width_[std::bit_width(reuse.distance)])];
  }
}

std::vector<CurvePoint> MissCurve::points(double operations) const {
  const std::uint64_t accesses = std::reduce(first_hits_.begin(), first_hits_.end());
  if (accesses == 0) return {};
  std::vector<CurvePoint> points = points_;
  std::uint64_t misses = accesses;
  std::size_t needed = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    misses -= first_hits_[i];
    points[i].misses = static_cast<double>(misses) / operations;
    points[i].ratio = static_cast<double>(misses) / static_cast<double>(accesses);
    if (first_hits_[i] > 0 || !points[i].levels.empty()) needed = i + 1;
  }
  points.resize(needed);
  return points;
}

}  // namespace heapline::sim
