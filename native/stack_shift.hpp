#pragma once

#include <alloca.h>

#include "support/units.hpp"

namespace heapline::native {

// So that the stack's lines and page don't always meet the same ones of the heap.
[[gnu::noinline]] void with_stack_lowered(Bytes by, const auto& work) {
  void* const gap = alloca(by.count() + 1);
  work();
  asm volatile("" : : "r"(gap));
}

}  // namespace heapline::native
