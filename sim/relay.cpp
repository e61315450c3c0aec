#include "sim/relay.hpp"

#include <system_error>
#include <utility>

namespace heapline::sim {
namespace {

// Batches. Waking a thread takes about as long as one does.
constexpr std::size_t handed_at_a_time = 16;

}  // namespace

Relay::Relay(Finish finish) : finish_(std::move(finish)) {
  try {
    helper_ = std::thread(&Relay::serve, this);
  } catch (const std::system_error&) {
    helper_ = {};
  }
}

Relay::~Relay() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_all();
  if (helper_.joinable()) helper_.join();
}

Batch& Relay::next(std::span<const Access> accesses, Account account) {
  if (started_ % handed_at_a_time == 0) hand_over(parcels_.size() - handed_at_a_time);
  Parcel& parcel = parcels_[started_++ % parcels_.size()];
  parcel.accesses.assign(accesses.begin(), accesses.end());
  parcel.batch.accesses = parcel.accesses;
  parcel.account = account;
  return parcel.batch;
}

void Relay::hand_over(std::size_t most_left) {
  if (!helper_.joinable()) return finish(std::exchange(finished_, started_), started_);
  std::unique_lock lock(mutex_);
  if (std::exchange(handed_, started_) != started_) changed_.notify_all();
  changed_.wait(lock, [&] { return failure_ || handed_ - finished_ <= most_left; });
  if (failure_) std::rethrow_exception(failure_);
}

void Relay::finish(std::size_t first, std::size_t end) {
  for (std::size_t number = first; number < end; ++number) {
    Parcel& parcel = parcels_[number % parcels_.size()];
    finish_(parcel.batch, parcel.account);
  }
}

void Relay::serve() {
  std::unique_lock lock(mutex_);
  while (!failure_) {
    changed_.wait(lock, [&] { return is_ending_ || finished_ < handed_; });
    if (is_ending_) return;
    const std::size_t first = finished_, end = std::min(handed_, first + handed_at_a_time);
    std::exception_ptr failure;
    lock.unlock();
    try {
      finish(first, end);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    finished_ = end;
    changed_.notify_all();
  }
}

}  // namespace heapline::sim
