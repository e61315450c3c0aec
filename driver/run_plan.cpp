#include "driver/run_plan.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <ctime>

#include "analysis/gates.hpp"
#include "driver/digests.hpp"
#include "driver/plugins.hpp"
#include "driver/run_scenarios.hpp"
#include "driver/sweep.hpp"
#include "hwmodel/host_memory.hpp"
#include "hwmodel/load_machine.hpp"

namespace heapline {
namespace {

std::vector<Machine> machines_of(const RunOptions& options, std::size_t scenarios) {
  std::vector<std::string> specs{options.machine};
  if (std::error_code error; !std::filesystem::exists(options.machine, error))
    boost::split(specs, options.machine, [](char c) { return c == ','; });
  if (specs.size() * scenarios > most_scenarios) {
    throw InputError({"--machine"},
                     fmt::format("with {} machines the sweep has more than {} scenarios",
                                 specs.size(), most_scenarios),
                     "name fewer, or sweep fewer values");
  }
  std::vector<Machine> machines;
  for (const std::string& spec : specs) {
    Machine machine = load_machine(boost::trim_copy(spec), options.cpu);
    if (std::ranges::count(machines, machine.name, &Machine::name) == 0)
      machines.push_back(std::move(machine));
  }
  return machines;
}

ScenarioRecord on_machine(ScenarioRecord record, const Machine& machine) {
  Parameters parameters;
  parameters.set(machine_key, machine.name);
  for (const auto& [key, value] : record.scenario.parameters) {
    if (key != machine_key) parameters.set(key, value);
  }
  record.scenario.parameters = std::move(parameters);
  return record;
}

// Whether an expectation is for this machine file can only be told here, where the files are.
void hand_out_expectations(Run& run, const std::vector<ManifestBound>& bounds) {
  for (ScenarioRecord& record : run.scenarios) {
    for (const ManifestBound& bound : bounds) {
      if (!bound.matches(record.scenario, run.provenance.baseline)) continue;
      std::error_code not_a_file;
      const std::string& machine = run.machine_of(record.scenario).name;
      if (!bound.machine || equivalent(*bound.machine, machine, not_a_file)) {
        record.expectations.push_back({bound});
      } else {
        record.expectations.push_back(
            {std::nullopt, Outcome::skipped,
             unchecked_text(bound, "it is for --machine " + bound.machine->string())});
      }
    }
  }
}

}  // namespace

Run planned_run(std::vector<ScenarioRecord> scenarios, std::vector<Machine> machines,
                const Arms& arms) {
  Run run{.machines = std::move(machines), .scenarios = std::move(scenarios)};
  if (run.machines.size() > 1) {
    const std::vector<ScenarioRecord> once = std::exchange(run.scenarios, {});
    for (const Machine& machine : run.machines) {
      for (const ScenarioRecord& record : once)
        run.scenarios.push_back(on_machine(record, machine));
    }
  }
  Provenance& provenance = run.provenance;
  provenance.version = HEAPLINE_VERSION;
  provenance.started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
  if (!run.scenarios.empty()) {
    const Scenario& first = run.scenarios.front().scenario;
    provenance.seed = first.seed;
    provenance.warmup = first.warmup;
    provenance.operations = first.operations;
    provenance.baseline.value = first.parameters.word("barrier");
  }
  provenance.plugins = loaded_plugins();
  provenance.sweep_size = run.scenarios.size();
  provenance.sweep_id = sweep_id_of(run);
  arms.describe(run);
  return run;
}

Results run_scenarios(std::vector<ScenarioRecord> scenarios, std::vector<Machine> machines,
                      const Arms& arms, std::size_t jobs) {
  Run run = planned_run(std::move(scenarios), std::move(machines), arms);
  complete(run, arms.stages(), jobs);
  return assess(std::move(run));
}

RunPlan plan_run(const RunOptions& options) {
  const Manifest manifest = read_manifest(options.manifest);
  Sweep sweep = plan_sweep(manifest, options.overrides, available_memory());
  std::vector<Machine> machines = machines_of(options, sweep.scenarios.size());
  const Arms arms(options);
  Run run = planned_run(std::move(sweep.scenarios), std::move(machines), arms);
  run.notes.insert(run.notes.begin(), sweep.notes.begin(), sweep.notes.end());
  Provenance& provenance = run.provenance;
  provenance.manifest_path = manifest.path;
  provenance.manifest_text = manifest.text;
  provenance.overrides = options.overrides;
  provenance.baseline = sweep.baseline;
  provenance.requires_agreement = options.require_agreement;
  if (options.shard) keep_shard(run, parse_shard(*options.shard));
  hand_out_expectations(run, sweep.expectations);
  return {std::move(run), arms};
}

}  // namespace heapline
