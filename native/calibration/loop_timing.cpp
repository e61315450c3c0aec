#include "native/calibration/loop_timing.hpp"

#include <mutex>

#include "native/calibration/benchmark_flags.hpp"
#include "native/trial.hpp"

namespace heapline::native {
namespace {

class Collect final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override { run = runs.front(); }

  Run run;
};

Nanoseconds time_batches(Trial& trial, Operations each, unsigned batches) {
  static std::once_flag flags_reset;
  std::call_once(flags_reset, reset_benchmark_flags);
  const auto body = [&](benchmark::State& state) {
    while (state.KeepRunning()) trial.run(each);
  };
  benchmark::RegisterBenchmark("loop", body)->Iterations(batches)->Repetitions(1);
  Collect reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter, "loop");
  benchmark::ClearRegisteredBenchmarks();
  return 1e9 * reporter.run.real_accumulated_time / static_cast<double>(each * batches);
}

}  // namespace

std::optional<Nanoseconds> time_loop(const CalibrationLoop& loop, Team& team) {
  using namespace std::chrono_literals;
  constexpr Operations turn = 4096;
  constexpr unsigned batches = 4;

  Trial trial(loop.scenario(), team);
  const double huge = trial.workload().runtime().heap.arena().huge_page_share();
  if (loop.pages == Pages::huge && huge < enough_huge_pages) return std::nullopt;
  trial.checksum();
  // Several laps settle a cache. One too large for that has been left full by the building.
  while (trial.effort().time < 5ms ||
         (trial.effort().operations < 4 * loop.items && trial.effort().time < 60ms)) {
    trial.run(turn);
  }
  const Operations in_a_batch = trial.effort().operations * 5ms / trial.effort().time;
  return time_batches(trial, std::max(turn, in_a_batch), batches);
}

}  // namespace heapline::native
