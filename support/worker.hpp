#pragma once

#include <atomic>

// What a worker process has from its parent. Any other process keeps these defaults.
namespace heapline::worker {

// Whether its job may use a second thread.
inline bool has_spare_cpu = false;
// Where it shows how much of its job is done.
inline std::atomic<double>* shown_share = nullptr;

inline void report_share_done(double share) {
  if (shown_share != nullptr) shown_share->store(share, std::memory_order_relaxed);
}

}  // namespace heapline::worker
