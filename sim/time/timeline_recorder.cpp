#include "sim/time/timeline_recorder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heapline::sim {
namespace {

using ir::Opcode;

constexpr double steps_in_a_stretch = 4096;
// With fewer, the branches that the first meets for the first time would show in the mean.
constexpr std::size_t few_stretches = 8;
constexpr std::size_t accesses_soon = 32;
// The runtime is C++, whose instructions are not known. These stand in for them.
constexpr std::uint8_t slots_of_a_call = 32;
constexpr std::uint8_t slots_of_a_runtime_access = 4;

std::uint8_t latency_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::move:
    case Opcode::patchable: return 0;
    case Opcode::multiply:
    case Opcode::highest_bit:
    case Opcode::bits_from_float: return 3;
    default: return 1;
  }
}

std::uint8_t results_of(const ir::Instruction& in) {
  if (in.opcode == Opcode::move) return in.right == ir::Register::none ? 1 : 0;
  // x86 takes a wide constant only from a register.
  const bool loads_constant =
      in.width == ir::Width::w64 &&
      (in.immediate_is_address ||
       !std::in_range<std::int32_t>(static_cast<std::int64_t>(in.immediate)));
  const bool writes = in.result != ir::Register::none || in.opcode == Opcode::next_operation;
  return static_cast<std::uint8_t>((writes ? 1 : 0) + (loads_constant ? 1 : 0));
}

bool sets_flags(Opcode opcode) {
  return (opcode > Opcode::move && opcode < Opcode::address_of) || opcode == Opcode::branch ||
         opcode == Opcode::next_operation;
}

Event event_of(const Interpreter::TracedStep& step) {
  const ir::Instruction& in = *step.instruction;
  Event event{.slots = step.x86_instructions,
              .latency = latency_of(in.opcode),
              .results = results_of(in),
              .ends_operation = in.opcode == Opcode::next_operation,
              .sets_flags = sets_flags(in.opcode),
              .result = in.result,
              .operands = {in.left, in.right},
              .address_from = {in.memory.base, in.memory.index}};
  // A comparison and its jump fuse.
  if (in.opcode == Opcode::branch || in.opcode == Opcode::next_operation) --event.slots;
  if (in.opcode == Opcode::call) event.slots += slots_of_a_call;
  return event;
}

}  // namespace

TimelineRecorder::TimelineRecorder(const Arena& arena, Operations operations, double steps_each,
                                   double stretches)
    : origin_(arena.origin()),
      stretch_(static_cast<Operations>(std::ceil(steps_in_a_stretch / steps_each))),
      trace_{arena} {
  const double steps = steps_each * static_cast<double>(stretch_);
  const double fitting = stretches * steps_in_a_stretch / steps;
  // The longest operations get two in any run, so that its length doesn't change their time.
  stretches_ = fitting < few_stretches ? 2 : static_cast<std::size_t>(fitting);
  first_only_trains_ =
      stretch_ == 1 && std::min<std::size_t>(stretches_, operations) < few_stretches;
  spacing_ = std::max(stretch_, operations / stretches_);
  const auto expected = static_cast<std::size_t>(1.5 * steps);
  trace_.steps.reserve(expected);
  timeline_.events.reserve(expected * std::min<std::size_t>(stretches_, operations / stretch_ + 1));
}

// Each stretch lies elsewhere in its share of the window, so as to keep no step with a phase.
TimelineRecorder::Turn TimelineRecorder::next_turn(Operations most) {
  if (stretches_ < few_stretches && !first_only_trains_) {
    done_ += most;
    return {most, false};
  }
  const double golden_step = 0.6180339887498949;
  const Operations share = done_ / spacing_;
  const double fraction = std::fmod(golden_step * static_cast<double>(share + 1), 1.0);
  const auto start = static_cast<Operations>(fraction * static_cast<double>(spacing_ - stretch_));
  const Operations at = done_ % spacing_;
  const Operations end = at < start ? start : at < start + stretch_ ? start + stretch_ : spacing_;
  const Turn turn{std::min(most, end - at), at >= start && at < start + stretch_};
  done_ += turn.operations;
  return turn;
}

void TimelineRecorder::thin_out() {
  if (2 * timeline_.stretches.size() <= stretches_) return;
  spacing_ *= 2;
  timeline_ = timeline_.one_in(2, 0);
}

void TimelineRecorder::begin(std::uint64_t log_position) {
  first_position_ = log_position;
  trace_.steps.clear();
  trace_.wrong_paths.clear();
  accesses_.clear();
  outcomes_.clear();
  prefetches_.clear();
  next_prefetch_ = 0;
}

void TimelineRecorder::add(std::span<const Access> accesses, std::span<const Outcome> outcomes,
                           std::span<const Prefetch> prefetches) {
  for (Prefetch prefetch : prefetches) {
    if (accesses[prefetch.trigger].thread != 0) continue;
    prefetch.trigger += static_cast<std::uint32_t>(accesses_.size());
    prefetches_.push_back(prefetch);
  }
  accesses_.insert(accesses_.end(), accesses.begin(), accesses.end());
  outcomes_.insert(outcomes_.end(), outcomes.begin(), outcomes.end());
}

void TimelineRecorder::add_access(std::size_t number, const Event& of_step) {
  Event event = of_step;
  event.outcome = outcomes_[number];
  event.offset = accesses_[number].address - origin_;
  timeline_.events.push_back(event);
  for (; next_prefetch_ < prefetches_.size() && prefetches_[next_prefetch_].trigger <= number;
       ++next_prefetch_) {
    const Prefetch& prefetch = prefetches_[next_prefetch_];
    timeline_.events.push_back({.kind = Event::Kind::prefetch,
                                .latency = prefetch.into_level,
                                .outcome = {prefetch.from_level},
                                .offset = prefetch.address - origin_});
  }
}

// Its loads count only as far as they fetch a line early that the right path then waits for. Each
// takes its outcome from the right path's next access to its line. One that has none gives no
// result.
void TimelineRecorder::add_wrong_path(const std::vector<Interpreter::TracedStep>& path,
                                      std::size_t next_access) {
  LargeVector<Event>& events = timeline_.events;
  const auto soon = std::span(accesses_).subspan(
      next_access, std::min(accesses_soon, accesses_.size() - next_access));
  std::size_t worth_keeping = events.size();
  for (const Interpreter::TracedStep& step : path) {
    Event& event = events.emplace_back(event_of(step));
    event.on_wrong_path = true;
    event.ends_operation = false;
    if (!step.address) continue;
    const auto same_line = std::ranges::find_if(soon, [&](const Access& access) {
      return access.thread == 0 && access.address.value() / 64 == step.address.value() / 64;
    });
    event.kind = Event::Kind::hint;
    if (same_line == soon.end() || same_line->kind != AccessKind::load) continue;
    event.kind = Event::Kind::load;
    event.offset = step.address - origin_;
    event.outcome = outcomes_[next_access + (same_line - soon.begin())];
    if (event.outcome.caches_missed > 0) worth_keeping = events.size();
  }
  events.resize(worth_keeping);
}

void TimelineRecorder::add_step(std::size_t number) {
  const Interpreter::TracedStep& step = trace_.steps[number];
  const Opcode opcode = step.instruction->opcode;
  const bool is_last = number + 1 == trace_.steps.size();
  const Interpreter::TracedStep& next = trace_.steps[is_last ? number : number + 1];
  Event event = event_of(step);
  event.jumps = next.place != step.place + 1;
  if (step.mispredicted ||
      (opcode == Opcode::call_method && !trace_.branches.foresees_call(next.place))) {
    event.kind = Event::Kind::mispredict;
  }
  if (!accesses_memory(opcode)) timeline_.events.push_back(event);
  if (step.mispredicted && trace_.wrong_paths.contains(number))
    add_wrong_path(trace_.wrong_paths.at(number), step.log_position - first_position_);

  const bool locks = opcode == Opcode::fence || opcode == Opcode::compare_and_swap;
  const auto kind_of_a_load = opcode == Opcode::prefetch ? Event::Kind::hint : Event::Kind::load;
  const std::size_t end = is_last ? accesses_.size() : next.log_position - first_position_;
  for (std::size_t i = step.log_position - first_position_; i < end; ++i) {
    const Access& access = accesses_[i];
    const bool loads = access.kind == AccessKind::load;
    if (access.thread != 0 || access.kind == AccessKind::flush) continue;
    event.kind = loads ? kind_of_a_load : Event::Kind::store;
    if (access.kind == AccessKind::fetch) {
      add_access(i, {Event::Kind::fetch});
    } else if (access.instruction == Access::by_runtime) {
      add_access(i, {event.kind, slots_of_a_runtime_access});
    } else if (!locks || loads) {
      if (locks) event.kind = Event::Kind::fence;
      add_access(i, event);
    }
  }
}

void TimelineRecorder::end(Operations operations) {
  if (!timeline_.stretches.empty() && std::exchange(first_only_trains_, false)) {
    timeline_.events.clear();
    timeline_.stretches.clear();
    timeline_.operations = 0;
  }
  const std::size_t before = timeline_.events.size();
  for (std::size_t number = 0; number < trace_.steps.size(); ++number) add_step(number);
  timeline_.stretches.push_back({timeline_.events.size() - before, operations});
  timeline_.operations += operations;
}

}  // namespace heapline::sim
