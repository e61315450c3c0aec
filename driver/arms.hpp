#pragma once

#include <filesystem>

#include "driver/pipeline.hpp"

namespace heapline {

struct RunOptions {
  std::filesystem::path manifest;
  std::optional<std::string> machine;  // or several, with commas between
  std::optional<CpuNumber> cpu;
  Texts arms{"sim", "native"};
  Texts counters{"auto"};
  Texts overrides;
  std::optional<std::filesystem::path> out;
  bool force = false;
  bool require_agreement = false;
  std::optional<std::size_t> jobs;
  std::optional<std::string> shard;
  std::optional<std::string> baseline;  // "KEY=VALUE,..."
  std::optional<double> budget;         // in seconds
};

// Adds a prediction to the record. The scenario may be the record's with its lengths set.
using Predictor = std::function<void(ScenarioRecord&, Workload&, const Scenario&, const Machine&)>;

// The sim arm: predicting.cpp. A prediction is recorded with the checks on its benchmark.
void add_checked_prediction(ScenarioRecord& record, const sim::Prediction& prediction,
                            const Machine& machine);
void predict_plainly(ScenarioRecord& record, Workload& workload, const Scenario& scenario,
                     const Machine& machine);
// Each scenario by itself, for as long as it needs.
Stage prediction_stage(const Predictor& predict = predict_plainly);
// That stage, and evening out: again for those that ran shorter than another with the same
// baseline, and the asides' twins.
Stages predicting_stages(const std::vector<Scenario>& companions = {},
                         const Predictor& predict = predict_plainly);

// Gives the trouble to the record as that arm's failure or skip.
std::function<void(ScenarioRecord&, const Trouble&)> blame_on(std::string_view arm);

// The arms that a run uses, and the counter sources that were found to work.
class Arms {
 public:
  // Whether the samples so far will do, once they have settled the usual questions.
  using Enough = std::function<bool(const ScenarioRecord&)>;

  // Goes by the options' arms, counters, budget and cpu. Throws Unavailable if a counter source
  // that was asked for by name, or the only arm, can't work.
  explicit Arms(const RunOptions& options);

  [[nodiscard]] bool simulates() const { return simulates_; }
  [[nodiscard]] const std::optional<Machine>& host() const { return host_; }  // if it measures

  // Adds the arms, the sources and why, and what the user should know about them.
  void describe(Run& run) const;
  // Scenarios that share a baseline with some of the run's, but are in another shard.
  void set_companions(std::vector<Scenario> scenarios) { companions_ = std::move(scenarios); }

  // The sim arm's stages, which take their figures from `predict`, and the native arm's. That
  // comes first for a calibrated model, which needs the share of the L3 that each scenario had.
  [[nodiscard]] Stages stages(const Run& run, const Enough& enough = {},
                              const Predictor& predict = predict_plainly) const;

 private:
  std::vector<Scenario> companions_;
  std::optional<double> budget_;
  bool simulates_ = false;
  bool counters_unused_ = false;
  std::optional<Machine> host_;
  Texts sources_;
  std::string source_choice_;
  std::optional<std::string> why_not_native_;
};

// The arms' stages, between one that predicts with causes and one that measures each instruction.
// Gives each scenario of `run` an explanation for them to fill.
Stages explaining_stages(Run& run, const Arms& arms, const RunOptions& options);

}  // namespace heapline
