#pragma once

#include <sys/mman.h>

#include <boost/align/aligned_alloc.hpp>
#include <cstddef>
#include <new>
#include <vector>

namespace heapline {

// Aligns to a line, and asks for huge pages where those pay: they take fewer faults to fill, and
// fewer TLB misses to use.
template <class T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <class Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}

  static T* allocate(std::size_t count) {
    constexpr std::size_t line = 64, huge_page = 2U << 20;
    const std::size_t unit = count * sizeof(T) >= huge_page / 4 ? huge_page : line;
    const std::size_t bytes = (count * sizeof(T) + unit - 1) / unit * unit;
    void* const memory = boost::alignment::aligned_alloc(unit, bytes);
    if (memory == nullptr) throw std::bad_alloc();
    if (unit == huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  static void deallocate(T* memory, std::size_t /*count*/) {
    boost::alignment::aligned_free(memory);
  }

  bool operator==(const HugePageAllocator&) const = default;
};

template <class T>
using LargeVector = std::vector<T, HugePageAllocator<T>>;

}  // namespace heapline
