#include "sim/rounds.hpp"

#include <fmt/core.h>

namespace heapline::sim {

Rounds::Rounds(Workload& workload) : workload_(workload), length_(workload.cycle()) {
  constexpr Operations longest = 200'000'000;
  const Operations over_all_threads = workload.cycle() * workload.runtime().threads.size();
  if (over_all_threads <= longest) return;
  throw Unavailable(
      fmt::format("a collection cycle or period is {} operations over all threads, past "
                  "the limit of {} for a run of automatic length",
                  over_all_threads, longest),
      "lower period or heap_mb, or set warmup and operations");
}

Operations Rounds::run_at_least(Operations operations, const Step& step) {
  if (!ends_with_full_collection_) {
    step(whole(operations));
    return whole(operations);
  }
  // In case less comes to survive than at first.
  constexpr std::uint64_t most_cycles = 64;
  const Collector& collector = workload_.runtime().collector;
  Operations done = 0;
  do {
    const std::uint64_t full = collector.counts().full;
    std::uint64_t cycles = 0;
    for (; collector.counts().full == full && cycles < most_cycles; ++cycles) step(workload_.cycle());
    length_ = cycles * workload_.cycle();
    done += length_;
  } while (done < operations);
  return done;
}

}  // namespace heapline::sim
