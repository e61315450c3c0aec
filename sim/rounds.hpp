#pragma once

#include <functional>

#include "workload/workload.hpp"

namespace heapline::sim {

// A round leaves the heap as it found it. It is one cycle, or else as many as there are from one
// full collection to the next. Automatic runs are whole rounds. Lengths are for each thread.
class Rounds {
 public:
  // In case less comes to survive than at first.
  static constexpr std::uint64_t most_cycles = 64;

  using Step = std::function<void(Operations)>;

  // Throws Unavailable if a cycle is too long for that.
  explicit Rounds(Workload& workload);

  // From now on; the last one took `length`.
  void span_full_collections(Operations length) {
    spans_full_collection_ = true;
    length_ = length;
  }
  // Of the last one.
  [[nodiscard]] Operations length() const { return length_; }
  [[nodiscard]] Operations whole(Operations at_least) const {
    return std::max<Operations>(1, (at_least + length_ - 1) / length_) * length_;
  }

  // These run one round or more by `step`, and give how many operations that was.
  Operations run_at_least(Operations operations, const Step& step);
  Operations run_about(Operations operations, const Step& step) {
    return run_at_least(operations - std::min(operations, length_ / 2), step);
  }

 private:
  Workload& workload_;
  Operations length_;
  bool spans_full_collection_ = false;
};

}  // namespace heapline::sim
