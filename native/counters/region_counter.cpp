#include <utility>

#include "native/counter_source.hpp"

namespace heapline::native {

std::map<std::size_t, Readings> RegionCounter::take_readings() {
  std::map<std::size_t, Readings> all;
  for (const auto& [side, slices] : std::exchange(slices_, {})) {
    Readings& mean = all[side];
    std::map<Metric, double> counted;
    for (const Readings& slice : slices) {
      mean.absent.insert(slice.absent.begin(), slice.absent.end());
      for (const auto& [metric, reading] : slice.metrics) {
        Reading& sum = mean.metrics[metric];
        sum = {sum.value + reading.value, sum.doubt + reading.doubt};
        ++counted[metric];
      }
    }
    for (auto& [metric, sum] : mean.metrics) {
      sum = {sum.value / counted[metric], sum.doubt / counted[metric]};
      mean.absent.erase(metric);
    }
  }
  return all;
}

}  // namespace heapline::native
