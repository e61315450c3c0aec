#pragma once

#include <span>
#include <vector>

#include "sim/interpreter.hpp"
#include "sim/time/timeline.hpp"

namespace heapline::sim {

// Picks stretches that are spread over a window, and joins the first thread's instructions in them
// to what became of their accesses. A timeline's length doesn't grow with the window's.
class TimelineRecorder {
 public:
  struct Turn {
    Operations operations;
    bool recorded;
  };

  // The window has `operations` for each thread, of about `steps_each` instructions.
  TimelineRecorder(const Arena& arena, Operations operations, double steps_each, double stretches);

  // For a window that is to be twice as long: drops every other stretch, unless they are few.
  void thin_out();

  // What to run next, of the `most` that may be.
  Turn next_turn(Operations most);

  // During a recorded turn, which starts at a flush of the log and ends with one.
  void begin(std::uint64_t log_position);
  [[nodiscard]] Interpreter::Trace& trace() { return trace_; }
  void add(std::span<const Access> accesses, std::span<const Outcome> outcomes,
           std::span<const Prefetch> prefetches);
  void end(Operations operations);

  [[nodiscard]] const Timeline& so_far() const { return timeline_; }
  [[nodiscard]] Operations done() const { return done_; }
  Timeline take() { return std::move(timeline_); }

 private:
  void add_step(std::size_t number);
  void add_wrong_path(const std::vector<Interpreter::TracedStep>& path, std::size_t next_access);
  void add_access(std::size_t number, const Event& of_step);

  Address origin_;
  Operations stretch_, spacing_;
  std::size_t stretches_;   // that are wanted
  bool first_only_trains_;  // the branch predictor: it is dropped once there is another
  Operations done_ = 0;
  std::uint64_t first_position_ = 0;
  Interpreter::Trace trace_;
  LargeVector<Access> accesses_;
  LargeVector<Outcome> outcomes_;
  std::vector<Prefetch> prefetches_;
  std::size_t next_prefetch_ = 0;
  Timeline timeline_;
};

}  // namespace heapline::sim
