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
  if (!spans_full_collection_) {
    step(whole(operations));
    return whole(operations);
  }
  const Collector& collector = workload_.runtime().collector;
  const std::uint64_t start = collector.young_since_full();
  Operations done = 0;
  do {
    const std::uint64_t full = collector.counts().full;
    std::uint64_t cycles = 0;
    for (; cycles < most_cycles; ++cycles) {
      const std::uint64_t since = collector.counts().full - full;
      if (since > 1 || (since == 1 && collector.young_since_full() >= start)) break;
      step(workload_.cycle());
    }
    length_ = cycles * workload_.cycle();
    done += length_;
  } while (done < operations);
  return done;
}

}  // namespace heapline::sim
