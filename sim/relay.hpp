#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "sim/batch.hpp"

namespace heapline::sim {

// Hands batches to a second thread, which finishes them in order while this one starts the next.
// If no thread can be had, this one does both.
class Relay {
 public:
  using Finish = std::function<void(Batch&, Account)>;

  explicit Relay(Finish finish);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  // A batch with a copy of the accesses, for the caller to start before it calls again.
  Batch& next(std::span<const Access> accesses, Account account);
  // Until all are finished. Both throw what finishing threw.
  void wait() { hand_over(0); }

 private:
  struct Parcel {
    std::vector<Access> accesses;
    Batch batch;
    Account account{};
  };

  // Gives the other thread all that were started, and waits until at most so many are unfinished.
  void hand_over(std::size_t most_left);
  void finish(std::size_t first, std::size_t end);
  void serve();

  Finish finish_;
  std::array<Parcel, 64> parcels_;  // a ring
  std::size_t started_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t handed_ = 0, finished_ = 0;
  bool is_ending_ = false;
  std::exception_ptr failure_;
  std::thread helper_;
};

}  // namespace heapline::sim
