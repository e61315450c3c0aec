#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "hwmodel/affinity.hpp"

namespace heapline {

// Calls `work` with each number below `count`, on the CPUs that there are.
void in_parallel(std::size_t count, const auto& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t number = next++; number < count; number = next++) work(number);
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min(count, usable_cpus()))
    others.push_back(std::async(take_turns));
  take_turns();
  for (std::future<void>& other : others) other.get();
}

}  // namespace heapline
