#include "calibration/validation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "calibration/kept_model.hpp"
#include "calibration/scorecard.hpp"
#include "calibration/suite.hpp"
#include "hwmodel/host_memory.hpp"
#include "hwmodel/load_machine.hpp"
#include "hwmodel/traits.hpp"
#include "record/arm_output.hpp"
#include "record/stored_run.hpp"
#include "sim/time/pipeline.hpp"
#include "support/text.hpp"

namespace heapline {
namespace {

void skip_what_will_not_fit(Run& run) {
  const Bytes memory = available_memory();
  for (ScenarioRecord& record : run.scenarios) {
    if (const auto shortage = memory_shortage(Blueprint(record.scenario).plan.memory(), memory))
      record.skips.push_back("it " + *shortage);
  }
}

void predict_plain_lru(ScenarioRecord& record, Workload& workload, const Machine& machine) {
  const sim::Prediction plain = sim::predict(workload, record.scenario, plain_version_of(machine));
  record.plain_lru = plain.first_calls.value_or(plain.mutator).metrics;
}

Stage plain_lru_stage() {
  Stage stage = prediction_stage();
  stage.activity = "simulating plain LRU";
  stage.is_due = [](const ScenarioRecord& own) { return own.simulated && own.plain_lru.empty(); };
  stage.simulate = predict_plain_lru;
  return stage;
}

// On one heap, since some are gigabytes.
void predict_published_row(ScenarioRecord& record, Workload& workload, const Machine& machine) {
  const sim::Prediction prediction = sim::predict(workload, record.scenario, machine);
  add_checked_prediction(record, prediction, machine);
  predict_plain_lru(record, workload, machine);
  sim::Timeline timeline = *prediction.timeline;
  for (unsigned harness = 0; harness <= longest_harness; harness += harness_step) {
    record.ns_with_harness.push_back(sim::time_of(timeline, machine));
    for (sim::Event& event : timeline.events) {
      if (event.ends_operation) event.slots += harness_step;
    }
  }
}

void forget_prediction(ScenarioRecord& record) {
  ScenarioRecord bare{
      .scenario = record.scenario, .parts = record.parts, .executed = record.executed};
  clear_predictions(bare);
  const auto is_of_the_model = [](const std::string& text) { return text.starts_with("sim arm"); };
  std::ranges::remove_copy_if(record.skips, std::back_inserter(bare.skips), is_of_the_model);
  std::ranges::remove_copy_if(record.failures, std::back_inserter(bare.failures), is_of_the_model);
  record = std::move(bare);
}

}  // namespace

Validation plan_validation(RunOptions options) {
  constexpr double seconds_for_a_comparison = 4;
  options.budget = options.budget.value_or(seconds_for_a_comparison);
  const Arms arms(options);
  if (!arms.host())
    throw Unavailable("nothing can be measured here", "use --published, or --against a stored run");
  std::vector<ScenarioRecord> records;
  for (const Scenario& scenario : validation_suite(*arms.host())) records.push_back({scenario});
  Run run =
      planned_run(std::move(records), {model_for_arms(options.machine, arms, options.cpu)}, arms);
  run.provenance.manifest_path = "the validation suite";
  run.provenance.baseline.others = {{"layout", "compressed"}};
  Validation validation{run, arms.stages(run, is_steady_enough)};
  validation.stages.push_back(plain_lru_stage());
  skip_what_will_not_fit(validation.run);
  return validation;
}

Validation plan_validation_against(const std::filesystem::path& stored, const Machine& model) {
  std::optional<StoredRun> found = read_stored_run(stored);
  if (!found || !found->run.provenance.measured_on)
    throw InputError({stored}, "holds no measurements", "name the folder of a run of `validate`");
  Run& run = found->run;
  for (ScenarioRecord& record : run.scenarios) {
    const KernelKind& kernel = *record.scenario.kernel;
    if (kernel.make == nullptr) {
      throw InputError({stored}, fmt::format("its kernel {} is not built in", excerpt(kernel.name)),
                       "load its plugin with --plugin");
    }
    record.scenario.parameters = checked_parameters(record.scenario, {stored});
    forget_prediction(record);
  }
  run.machines = {model};
  run.provenance.requires_agreement = false;
  skip_what_will_not_fit(run);
  Stages stages = predicting_stages();
  stages.push_back(plain_lru_stage());
  return {std::move(run), stages};
}

Validation plan_published(const std::vector<PublishedTable>& tables) {
  Validation validation{{}, {prediction_stage()}};
  validation.stages.front().simulate = predict_published_row;
  Run& run = validation.run;
  for (const PublishedTable& table : tables) {
    if (std::ranges::count(run.machines, table.machine) == 0) run.machines.push_back(table.machine);
    for (const PublishedTable::Row& row : table.rows) {
      run.scenarios.push_back({scenario_from_text(row.scenario)});
      run.scenarios.back().scenario.parameters.set(machine_key, table.machine.name);
    }
  }
  skip_what_will_not_fit(run);
  return validation;
}

}  // namespace heapline
