#pragma once

#include <atomic>

namespace heapline {

// Where a worker process shows its parent how much of its job is done; null in any other.
inline std::atomic<double>* shown_share = nullptr;

inline void report_share_done(double share) {
  if (shown_share != nullptr) shown_share->store(share, std::memory_order_relaxed);
}

}  // namespace heapline
