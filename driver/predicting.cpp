#include <algorithm>

#include "analysis/benchmark_checks.hpp"
#include "driver/arms.hpp"
#include "driver/twins.hpp"
#include "record/arm_output.hpp"

namespace heapline {
namespace {

RunLengths lengths_of(const Simulated& run) { return {run.warmup, run.operations, run.skimmed}; }

// How long the scenarios of each baseline run: in each part, as long as the one that needs most.
struct CommonLengths {
  Baseline baseline;
  std::map<std::string, RunLengths> by_group;

  void add(const ScenarioRecord& record) {
    if (!record.simulated) return;
    const RunLengths own = record.simulated->needed.value_or(lengths_of(*record.simulated));
    RunLengths& most = by_group[baseline.group_of(record.scenario)];
    const Operations skimmed = std::max(most.skimmed, own.skimmed);
    most = {skimmed + std::max(most.modelled_warmup(), own.modelled_warmup()),
            std::max(most.operations, own.operations), skimmed};
  }
  [[nodiscard]] RunLengths of(const Scenario& scenario) const {
    return by_group.at(baseline.group_of(scenario));
  }
};

// An automatic length is whole rounds, and those of two barriers may differ. So it is enough that
// one more would be too many. Where an operation is a collection cycle, all are alike.
bool must_run_again(const ScenarioRecord& record, RunLengths common) {
  const RunLengths own = lengths_of(record.simulated.value());
  const Operations round = record.simulated->round;
  if (round == 0 || record.is_cycle()) return false;
  return own.skimmed + round <= common.skimmed || own.operations + round <= common.operations ||
         (own.skimmed == common.skimmed && own.warmup < common.warmup);
}

void on_typical_frames(Workload& workload, Scenario scenario,
                       const std::function<void(Workload&, const Scenario&)>& predict) {
  try {
    scenario.frame_draw.reset();
    predict(workload, scenario);
  } catch (const sim::UntypicalFrames& frames) {
    workload.runtime().heap.arena().discard();
    scenario.frame_draw = frames.typical_draw;
    Workload fresh(scenario, Backing::for_model);
    predict(fresh, scenario);
  }
}

// The asides' twins, each predicted once, though several scenarios may have the same.
class Twins {
 public:
  Completion predict(const Run& run, const CommonLengths& common, std::size_t cpus) {
    *this = {};
    run_.machines = run.machines;
    run_.provenance.baseline = common.baseline;
    for (const ScenarioRecord& record : run.scenarios) {
      if (!record.simulated || record.simulated->needed) continue;
      for (const Aside& aside : record.asides) {
        if (!places_.emplace(key_of(record, aside), run_.scenarios.size()).second) continue;
        Scenario twin = twin_of(record.scenario, aside.kind, common.baseline).value();
        twin.paired_with = common.of(record.scenario);
        // With the share of the L3 that the scenario had.
        run_.scenarios.push_back({.scenario = twin, .executed = record.executed});
      }
    }
    return complete(run_, {prediction_stage()}, cpus);
  }

  // This ends a record's evening out.
  void add_to(ScenarioRecord& record, RunLengths needed) const {
    for (Aside& aside : record.asides) aside.twin = of(record, aside);
    record.simulated->needed = needed;
  }

 private:
  // Throws what kept it from being predicted.
  [[nodiscard]] const MetricValues& of(const ScenarioRecord& record, const Aside& aside) const {
    const ScenarioRecord& twin = run_.scenarios[places_.at(key_of(record, aside))];
    if (!twin.failures.empty()) throw std::runtime_error("its twin's " + twin.failures.front());
    if (!twin.skips.empty())
      throw Unavailable("its twin's " + twin.skips.front(), "use a smaller heap");
    return twin.parts[twin.main_part()].total.predicted;
  }

  [[nodiscard]] std::string key_of(const ScenarioRecord& record, const Aside& aside) const {
    const Baseline& baseline = run_.provenance.baseline;
    return baseline.group_of(record.scenario) +
           identity_of(twin_of(record.scenario, aside.kind, baseline).value());
  }

  Run run_;
  std::map<std::string, std::size_t> places_;
};

void run_again(ScenarioRecord& record, Workload& workload, const Machine& machine,
               const CommonLengths& common, const Twins& twins, const Predictor& predict) {
  const Simulated first = record.simulated.value();
  const RunLengths lengths = common.of(record.scenario);
  Scenario scenario = record.scenario;
  scenario.paired_with = lengths;
  scenario.frame_draw = first.frame_draw;
  // Only a run that may go on for as long as it needs can tell whether it came to rest.
  const std::vector<BenchmarkCheck> checks = record.checks;
  predict(record, workload, scenario, machine);
  record.checks = checks;
  record.simulated->steady = first.steady;
  twins.add_to(record, lengths_of(first));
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
    on_typical_frames(workload, record.scenario, [&](Workload& built, const Scenario& scenario) {
      predict(record, built, scenario, machine);
    });
  };
  return {.activity = "simulating",
          .is_due = [](const ScenarioRecord& record) { return !record.simulated; },
          .give_up = blame_on("sim"),
          .simulate = simulate};
}

Stages predicting_stages(const std::vector<Scenario>& companions, const Predictor& predict) {
  const auto common = std::make_shared<CommonLengths>();
  const auto twins = std::make_shared<Twins>();
  const auto prepare = [common, twins, companions](const Run& run, std::size_t cpus) {
    // They are simulated here too, so that merged shards give exactly what one run would.
    Run elsewhere{run.machines};
    for (const Scenario& scenario : companions) {
      if (!scenario.warmup) elsewhere.scenarios.push_back({scenario});
    }
    if (complete(elsewhere, {prediction_stage()}, cpus) != Completion::whole) {
      throw Unavailable(
          "a scenario of another shard, whose length this one needs, was killed, perhaps for want "
          "of memory",
          "the same command resumes");
    }
    *common = {run.provenance.baseline, {}};
    for (const Run* each : {&run, &std::as_const(elsewhere)}) {
      for (const ScenarioRecord& record : each->scenarios) common->add(record);
    }
    return twins->predict(run, *common, cpus);
  };
  const auto is_uneven = [common](const ScenarioRecord& record) {
    return record.simulated && !record.simulated->needed &&
           must_run_again(record, common->of(record.scenario));
  };
  const auto simulate = [=](ScenarioRecord& record, Workload& workload, const Machine& machine) {
    run_again(record, workload, machine, *common, *twins, predict);
  };
  // The others need no heap to be given their twins' figures.
  const auto lacks_twins = [](const ScenarioRecord& record) {
    return record.simulated && !record.simulated->needed && !record.asides.empty();
  };
  const auto give_twins = [twins](const Run&, const std::vector<std::size_t>&, const Progress&) {
    return
        [twins](ScenarioRecord& record) { twins->add_to(record, lengths_of(*record.simulated)); };
  };
  return {prediction_stage(predict),
          {.activity = "evening out",
           .is_due = is_uneven,
           .give_up = blame_on("sim"),
           .simulate = simulate,
           .prepare = prepare},
          {.activity = "evening out",
           .is_due = lacks_twins,
           .give_up = blame_on("sim"),
           .measure = give_twins}};
}

}  // namespace heapline
