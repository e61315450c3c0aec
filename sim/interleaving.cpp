#include "sim/interleaving.hpp"

#include <vector>

namespace heapline::sim {
namespace {

AddressRange all_views_of(const Arena& arena) {
  return {arena.origin(), arena.origin() + arena.extent()};
}

}  // namespace

Interleaving::Interleaving(Workload& workload, AccessLog& log, std::uint64_t seed, Bytes fetch_unit)
    : threads_(workload.runtime().threads),
      interpreter_(workload.program(), all_views_of(workload.runtime().heap.arena()), log,
                   fetch_unit),
      random_(seed) {
  workload.report_to(&log);
  compiled_ = RecordingCode::compile(workload.program(),
                                     all_views_of(workload.runtime().heap.arena()), log);
}

void Interleaving::run(Thread& thread, Operations operations) {
  if (compiled_ && (thread.number > 0 || !interpreter_.traces())) {
    compiled_->run(thread.number, thread.context, operations);
  } else {
    interpreter_.run(thread.number, thread.context, operations);
  }
}

void Interleaving::operator()(Operations each) {
  struct Runner {
    Thread* thread;
    Operations left;
  };
  std::vector<Runner> runners;
  for (Thread& thread : threads_) runners.push_back({&thread, each});
  while (runners.size() > 1) {
    Runner& runner = runners[random_() % runners.size()];
    run(*runner.thread, 1);
    if (--runner.left > 0) continue;
    runner = runners.back();
    runners.pop_back();
  }
  run(*runners.front().thread, runners.front().left);
  if (compiled_) compiled_counts_ = compiled_counts_ + compiled_->take_counts();
}

}  // namespace heapline::sim
