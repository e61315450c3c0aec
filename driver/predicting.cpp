#include <algorithm>

#include "analysis/benchmark_checks.hpp"
#include "driver/arms.hpp"
#include "driver/twins.hpp"
#include "record/arm_output.hpp"
#include "sim/frame_survey.hpp"

namespace heapline {
namespace {

// How long the scenarios of each baseline run: as long as the one that needs most.
struct CommonLengths {
  Baseline baseline;
  std::map<std::string, RunLengths> by_group;

  void add(const ScenarioRecord& record) {
    if (!record.simulated) return;
    const Simulated& run = *record.simulated;
    const RunLengths own = run.needed.value_or(RunLengths{run.warmup, run.operations});
    RunLengths& most = by_group[baseline.group_of(record.scenario)];
    most = {std::max(most.warmup, own.warmup), std::max(most.operations, own.operations)};
  }
  [[nodiscard]] RunLengths of(const Scenario& scenario) const {
    return by_group.at(baseline.group_of(scenario));
  }
};

// An automatic length is whole cycles, and those of two barriers may differ.
Scenario with_lengths(Scenario scenario, RunLengths lengths, const Workload& workload) {
  const auto in_whole_cycles = [cycle = workload.cycle()](Operations at_least) {
    return (at_least + cycle - 1) / cycle * cycle;
  };
  if (!scenario.warmup) scenario.warmup = in_whole_cycles(lengths.warmup);
  if (!scenario.operations) scenario.operations = in_whole_cycles(lengths.operations);
  return scenario;
}

bool must_run_again(const Simulated& first, RunLengths common) {
  return RunLengths{first.warmup, first.operations} != common ||
         sim::typical_draw(first.by_draw) != 0;
}

MetricValues predict_twin(Scenario twin, RunLengths lengths, const Machine& machine) {
  const auto predict = [&] {
    Workload workload(twin);
    return sim::predict(workload, with_lengths(twin, lengths, workload), machine);
  };
  const sim::Prediction first = predict();
  twin.frame_draw = sim::typical_draw(first.by_draw);
  return (twin.frame_draw == 0 ? first : predict()).mutator.metrics;
}

void even_out(ScenarioRecord& record, Workload& workload, const Machine& machine,
              const CommonLengths& common, const Predictor& predict) {
  const Simulated first = record.simulated.value();
  const RunLengths lengths = common.of(record.scenario);
  if (must_run_again(first, lengths)) {
    Scenario scenario = with_lengths(record.scenario, lengths, workload);
    scenario.frame_draw = sim::typical_draw(first.by_draw);
    // Only a warm-up of automatic length can tell whether it came to rest.
    const std::vector<BenchmarkCheck> checks = record.checks;
    predict(record, workload, scenario, machine);
    record.checks = checks;
    record.simulated->steady = first.steady;
    record.simulated->period = first.period;
    record.simulated->frame_draw = scenario.frame_draw;
  }
  record.simulated->needed = {first.warmup, first.operations};
  std::map<std::string, MetricValues> twins;
  for (Aside& aside : record.asides) {
    const Scenario twin = twin_of(record.scenario, aside.kind, common.baseline).value();
    const auto [known, is_new] = twins.try_emplace(identity_of(twin));
    if (is_new) known->second = predict_twin(twin, lengths, machine);
    aside.twin = known->second;
  }
}

}  // namespace

void add_checked_prediction(ScenarioRecord& record, const sim::Prediction& prediction,
                            const Machine& machine) {
  add_prediction(record, prediction);
  record.checks = benchmark_checks(record.scenario, prediction, machine);
}

void predict_plainly(ScenarioRecord& record, Workload& workload, const Scenario& scenario,
                     const Machine& machine) {
  add_checked_prediction(record, sim::predict(workload, scenario, machine), machine);
}

Stage prediction_stage(const Predictor& predict) {
  const auto simulate = [predict](ScenarioRecord& record, Workload& workload,
                                  const Machine& machine) {
    predict(record, workload, record.scenario, machine);
  };
  return {.activity = "simulating",
          .is_due = [](const ScenarioRecord& record) { return !record.simulated; },
          .give_up = blame_on("sim"),
          .simulate = simulate};
}

Stage evening_stage(const std::vector<Scenario>& companions, const Predictor& predict) {
  const auto common = std::make_shared<CommonLengths>();
  const auto prepare = [common, companions](const Run& run, std::size_t cpus) {
    // They are simulated here too, so that merged shards give exactly what one run would.
    Run elsewhere{run.machines};
    for (const Scenario& scenario : companions) {
      if (!scenario.warmup || !scenario.operations) elsewhere.scenarios.push_back({scenario});
    }
    complete(elsewhere, {prediction_stage()}, cpus);
    *common = {run.provenance.baseline, {}};
    for (const Run* each : {&run, &std::as_const(elsewhere)}) {
      for (const ScenarioRecord& record : each->scenarios) common->add(record);
    }
  };
  const auto is_due = [common](const ScenarioRecord& record) {
    return record.simulated && !record.simulated->needed &&
           (!record.asides.empty() ||
            must_run_again(*record.simulated, common->of(record.scenario)));
  };
  return {
      .activity = "evening out",
      .is_due = is_due,
      .give_up = blame_on("sim"),
      .simulate =
          [common, predict](ScenarioRecord& record, Workload& workload, const Machine& machine) {
            even_out(record, workload, machine, *common, predict);
          },
      .spare_heaps = 1,
      .prepare = prepare};
}

}  // namespace heapline
