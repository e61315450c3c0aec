#include "sim/time/pipeline.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "sim/time/buffers.hpp"
#include "sim/time/throttle.hpp"

namespace heapline::sim {
namespace {

// Each takes in those before it.
enum class Costs : std::uint8_t { instructions, caches, tlbs, fences };

// An instruction keeps its place in the scheduler for a while, in case it must start again.
constexpr Cycles held_after_start = 16;
// The front end follows the predicted branches, and asks for code so many lines ahead.
constexpr std::size_t code_lines_ahead = 4;

// With a mean of 1. Any run of them is spread evenly, so a short timeline has little noise.
double exponential_draw(std::uint32_t number) {
  return -std::log((static_cast<double>(number * 0x9E3779B9U) + 0.5) * 0x1p-32);
}

std::uint64_t line_of(const Event& event) { return event.offset.count() / 64; }

class Pipeline {
 public:
  Pipeline(const Machine& machine, Costs costs)
      : speeds_(machine.speeds),
        costs_(costs),
        memory_level_(machine.l3   ? 3
                      : machine.l2 ? 2
                                   : 1),
        slot_time_(1 / speeds_.width),
        window_(speeds_.window),
        results_(speeds_.registers),
        flags_(speeds_.flags),
        passing_loads_(speeds_.passing_loads),
        store_buffer_(speeds_.store_buffer),
        scheduler_(speeds_.scheduler),
        waiting_loads_(speeds_.waiting_loads) {
    std::ranges::copy(speeds_.cache_latency, latencies_.begin());
    latencies_[memory_level_] = speeds_.memory_latency * speeds_.ghz;
  }

  [[gnu::flatten, gnu::noinline]] void add_all(std::span<const Event> events) {
    for (const Event& event : events) add(event);
  }

  void add(const Event& event) {
    if (event.on_wrong_path) {
      if (costs_ >= Costs::caches) speculate(event);
    } else if (event.kind == Event::Kind::prefetch) {
      if (costs_ >= Costs::caches) prefetch(event);
    } else if (event.kind == Event::Kind::fetch) {
      stall_for_code(event);
    } else {
      execute(event);
    }
  }

  [[nodiscard]] Cycles elapsed() const { return std::max(retired_, drained_); }

 private:
  // When each is ready.
  struct Registers {
    std::array<Cycles, static_cast<std::size_t>(ir::Register::none) + 1> times{};

    [[nodiscard]] Cycles ready(const std::array<ir::Register, 2>& both) const {
      return std::max(times[static_cast<std::size_t>(both[0])],
                      times[static_cast<std::size_t>(both[1])]);
    }
    void give(ir::Register result, Cycles at) {
      if (result != ir::Register::none) times[static_cast<std::size_t>(result)] = at;
    }
  };
  // From a mispredicted branch until that is found out.
  struct WrongPath {
    Registers registers;
    Cycles dispatched = 0, ends = 0;
    std::size_t slots = 0;
  };

  [[nodiscard]] Cycles ready(const std::array<ir::Register, 2>& both) const {
    return registers_.ready(both);
  }

  void speculate(const Event& event) {
    WrongPath& path = wrong_path_;
    path.slots += event.slots;
    path.dispatched =
        std::max(path.dispatched + slot_time_ * event.slots, window_.room_for(path.slots));
    const Cycles start = std::max({path.dispatched, path.registers.ready(event.operands),
                                   path.registers.ready(event.address_from)});
    Cycles done = start + event.latency;
    if (start >= path.ends || event.kind == Event::Kind::hint) {
      done = path.ends;
    } else if (event.kind == Event::Kind::load) {
      done = load(event, start);
      if (event.outcome.caches_missed > 0) fetched_early_.expect(line_of(event), done);
    }
    path.registers.give(event.result, done);
  }

  // Each of the core's buffers that is full holds the instruction back, and all after it.
  void dispatch(const Event& event) {
    const auto leaves = [&](Cycles starts) {
      return std::max(dispatched_, starts) + held_after_start;
    };
    dispatched_ = std::max(dispatched_ + slot_time_ * event.slots, window_.room_for(event.slots));
    if (event.results > 0) dispatched_ = std::max(dispatched_, results_.room_for(event.results));
    if (event.sets_flags) dispatched_ = std::max(dispatched_, flags_.room_for(1));
    if (event.kind == Event::Kind::store) {
      dispatched_ = std::max(dispatched_, store_buffer_.room_for(1));
    } else if (event.kind == Event::Kind::load) {
      dispatched_ = std::max(dispatched_, passing_loads_.room_for(1));
      passing_loads_.add(1, stores_placed_);
      dispatched_ = waiting_loads_.admit(dispatched_, leaves(ready(event.address_from)));
    }
    if (event.latency > 0) {
      dispatched_ = scheduler_.admit(
          dispatched_, leaves(std::max(ready(event.operands), ready(event.address_from))));
    }
  }

  void execute(const Event& event) {
    dispatch(event);
    const Cycles operands = std::max(dispatched_, ready(event.operands));
    const Cycles address = std::max(dispatched_, ready(event.address_from));
    Cycles done = std::max(operands, address) + event.latency;
    if (event.kind == Event::Kind::load) done = load(event, address);
    if (event.kind == Event::Kind::hint) load(event, address);
    if (event.kind == Event::Kind::store) done = std::max(operands, translate(event, address));
    if (event.kind == Event::Kind::fence) done = fence(event, std::max(operands, address));
    if (event.kind == Event::Kind::mispredict) {
      wrong_path_ = {registers_, dispatched_, done};
      dispatched_ = done + speeds_.mispredict;
      code_lines_entered_.fill(dispatched_);
    }
    if (event.jumps) dispatched_ += speeds_.taken_branch;

    registers_.give(event.result, done);
    retired_ = std::max(retired_ + slot_time_ * event.slots, done);
    window_.add(event.slots, retired_);
    results_.add(event.results, retired_);
    if (event.sets_flags) flags_.add(1, retired_);
    if (event.kind == Event::Kind::store) commit(event, operands, last_lookup_);
  }

  Cycles translate(const Event& event, Cycles at) {
    const Outcome& outcome = event.outcome;
    const std::uint64_t page = event.offset.count() / 4096;
    if (costs_ < Costs::tlbs) return last_lookup_ = at;
    if (outcome.tlbs_missed > 0) at += speeds_.stlb_latency;
    if (outcome.walked) {
      Cycles reads = 0;
      for (std::size_t level = 0; level <= memory_level_; ++level) {
        reads += outcome.table_reads[level] * latencies_[level];
      }
      // A walk of no tables holds its walker for all of its latency.
      const Cycles busy = reads > 0 ? reads : speeds_.walk_latency;
      at = walkers_.admit(at, busy / speeds_.walkers) + reads + speeds_.walk_latency;
      pages_.expect(page, at);
    }
    return last_lookup_ = std::max(at, pages_.of(page));
  }

  // Beyond the L2 it varies, and a window of misses waits for its slowest. Neighbours take as long.
  Cycles latency_from(std::size_t source, std::uint64_t line) {
    constexpr std::uint64_t neighbours = 16;
    if (source < std::min<std::size_t>(2, memory_level_) || speeds_.memory_spread == 0)
      return latencies_[source];
    if (std::exchange(far_line_, line) / neighbours != line / neighbours) ++draws_;
    return latencies_[source] * (1 + speeds_.memory_spread * (exponential_draw(draws_) - 1));
  }

  // An access that is ahead of its line's prefetch fetches the line itself.
  [[nodiscard]] Cycles wait_for(std::uint64_t line, Cycles at) const {
    const Cycles wait = lines_.of(line) - at, prefetch_time = prefetch_times_.of(line);
    return prefetch_time > 0 ? std::min(wait, prefetch_time) : wait;
  }

  // It starts once the access that set it off has been to the L2.
  void prefetch(const Event& event) {
    const Cycles start = last_lookup_ + latencies_[1];
    prefetch_times_.expect(line_of(event), fill(event, start, event.latency) - start);
  }

  // When the line is in the level.
  Cycles fill(const Event& event, Cycles at, std::size_t into_level) {
    const std::uint64_t line = line_of(event);
    const std::size_t source = costs_ < Costs::caches ? 0 : event.outcome.caches_missed;
    const Cycles takes = std::max(latency_from(source, line), wait_for(line, at));
    fill_began_ = at;
    if (source == 0) return at + takes;
    fills_since_fence_ += into_level == 0 ? 1 : 0;
    if (event.kind == Event::Kind::store && speeds_.store_misses > 0) {
      at = store_misses_.admit(at, latencies_[source] / speeds_.store_misses);
    } else if (into_level == 0) {
      at = fill_buffers_.admit(at, latencies_[source] / speeds_.fill_buffers);
    }
    if (source >= 2 && speeds_.l3_line > 0) at = l3_.admit(at, speeds_.l3_line);
    if (source == memory_level_) at = memory_.admit(at, speeds_.memory_line * speeds_.ghz);
    fill_began_ = at;
    lines_.expect(line, at + takes);
    prefetch_times_.expect(line, 0);
    return at + takes;
  }

  Cycles load(const Event& event, Cycles address) {
    if (const Cycles early =
            event.outcome.caches_missed > 0 ? fetched_early_.of(line_of(event)) : 0;
        early > 0) {
      if (!event.on_wrong_path) fetched_early_.expect(line_of(event), 0);
      return std::max(std::max(address, loads_from_) + latencies_[0], early);
    }
    const Cycles at = translate(event, std::max(address, loads_from_));
    const Cycles filled = fill(event, at, 0);
    if (at >= commits_.of(event.offset.count())) return filled;
    // A store that is still in the buffer hands its data on.
    return std::max(at, stores_.of(event.offset.count())) + speeds_.forwarding;
  }

  // Stores reach the cache in order. Where they ask for their lines late, one that misses waits in
  // a fill buffer, and holds up only the next that has another line at hand.
  void commit(const Event& event, Cycles data, Cycles translated) {
    const StoreFetch when = speeds_.store_fetch;
    committed_ = std::max(committed_ + speeds_.between_stores, retired_);
    const Cycles asks = when == StoreFetch::early  ? translated
                        : when == StoreFetch::late ? committed_
                                                   : retired_;
    const Cycles arrives = fill(event, asks, 0) - latencies_[0];
    drained_ = std::max({drained_, committed_, arrives});
    committed_ = when == StoreFetch::late && arrives >= asks + 1 ? fill_began_ : drained_;
    stores_placed_ = std::max(stores_placed_, translated);
    stores_.expect(event.offset.count(), data);
    commits_.expect(event.offset.count(), drained_);
    store_buffer_.add(1, committed_);
  }

  Cycles fence(const Event& event, Cycles operands) {
    const Cycles loaded = load(event, operands);
    if (costs_ < Costs::fences) return loaded;
    // Only the fills that come while it runs can get in its way.
    const Cycles takes =
        speeds_.fence + speeds_.fence_fill * std::min(std::exchange(fills_since_fence_, 0), 1.0);
    drained_ = committed_ = std::max({loaded, retired_, drained_}) + takes;
    if (speeds_.fence_holds_loads) loads_from_ = committed_ - latencies_[0];
    return committed_;
  }

  void stall_for_code(const Event& event) {
    const Outcome& outcome = event.outcome;
    if (std::exchange(code_line_, line_of(event)) == line_of(event)) return;
    Cycles& entered = code_lines_entered_[code_lines_++ % code_lines_ahead];
    Cycles arrives = entered;
    if (costs_ >= Costs::caches) arrives += latencies_[outcome.caches_missed] - latencies_[0];
    if (costs_ >= Costs::tlbs && outcome.tlbs_missed > 0) arrives += speeds_.stlb_latency;
    entered = dispatched_ = std::max(dispatched_, arrives);
  }

  Speeds speeds_;
  Costs costs_;
  std::size_t memory_level_;
  std::array<Cycles, 4> latencies_{};
  Cycles slot_time_;

  Cycles dispatched_ = 0, retired_ = 0, committed_ = 0, drained_ = 0;
  Cycles loads_from_ = 0, stores_placed_ = 0, last_lookup_ = 0, fill_began_ = 0;
  Registers registers_;
  WrongPath wrong_path_;
  std::array<Cycles, code_lines_ahead> code_lines_entered_{};
  std::uint64_t code_line_ = 0, code_lines_ = 0, far_line_ = 0;
  std::uint32_t draws_ = 1;
  double fills_since_fence_ = 0;
  Queue window_, results_, flags_, passing_loads_, store_buffer_;
  WaitingRoom scheduler_, waiting_loads_;
  Throttle fill_buffers_, store_misses_, walkers_, l3_, memory_;
  Arrivals lines_, prefetch_times_, fetched_early_, pages_, stores_, commits_;
};

Nanoseconds time_with(Costs costs, const Timeline& timeline, const Machine& machine) {
  Pipeline pipeline(machine, costs);
  pipeline.add_all(timeline.events);
  return pipeline.elapsed() / machine.speeds.ghz / static_cast<double>(timeline.operations);
}

}  // namespace

Nanoseconds time_of(const Timeline& timeline, const Machine& machine) {
  return time_with(Costs::fences, timeline, machine);
}

std::vector<Nanoseconds> times_by_stretch(const Timeline& timeline, const Machine& machine) {
  Pipeline pipeline(machine, Costs::fences);
  std::vector<Nanoseconds> times;
  timeline.for_each_stretch([&](std::size_t, std::span<const Event> events) {
    pipeline.add_all(events);
    times.push_back(pipeline.elapsed() / machine.speeds.ghz);
  });
  return times;
}

MetricValues time_and_its_parts(const Timeline& timeline, const Machine& machine) {
  const Nanoseconds all = time_of(timeline, machine);
  // Leaving out a cost that no event has would change nothing.
  const auto down_to = [&](Costs costs, Nanoseconds with_more, const auto& has_more) {
    return std::ranges::any_of(timeline.events, has_more)
               ? std::min(with_more, time_with(costs, timeline, machine))
               : with_more;
  };
  const Nanoseconds unfenced = down_to(
      Costs::tlbs, all, [](const Event& event) { return event.kind == Event::Kind::fence; });
  const Nanoseconds untranslated = down_to(
      Costs::caches, unfenced, [](const Event& event) { return event.outcome.tlbs_missed > 0; });
  const Nanoseconds bare = down_to(Costs::instructions, untranslated, [](const Event& event) {
    return event.outcome.caches_missed > 0;
  });
  return {{Metric::ns, all},
          {Metric::instruction_ns, bare},
          {Metric::cache_ns, untranslated - bare},
          {Metric::tlb_ns, unfenced - untranslated},
          {Metric::fence_ns, all - unfenced}};
}

}  // namespace heapline::sim
