#pragma once

#include <cstdint>

#include "support/units.hpp"

// Single accesses, which the compiler must leave as they are.
namespace heapline::native {

inline void touch(Address address) { static_cast<void>(*address.as<volatile std::uint8_t>()); }

inline void flush([[maybe_unused]] Address address) {
#if defined(__x86_64__)
  __builtin_ia32_clflush(address.as<void>());
#endif
}

// A mispredicted branch before it can't let the next access start early.
inline void fence() {
#if defined(__x86_64__)
  __builtin_ia32_lfence();
#endif
}

}  // namespace heapline::native
