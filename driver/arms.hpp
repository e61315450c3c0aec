#pragma once

#include <filesystem>

#include "driver/pipeline.hpp"

namespace heapline {

struct RunOptions {
  std::filesystem::path manifest;
  std::string machine = "host";  // or several, with commas between
  std::optional<CpuNumber> cpu;
  Texts arms{"sim", "native"};
  Texts counters{"auto"};
  Texts overrides;
  std::optional<std::filesystem::path> out;
  bool force = false;
  bool require_agreement = false;
  std::optional<std::size_t> jobs;
  std::optional<std::string> shard;
};

// The arms that a run uses, and the counter sources that were found to work.
class Arms {
 public:
  // Whether the samples so far will do.
  using Enough = std::function<bool(const ScenarioRecord&)>;

  // Goes by the options' arms, counters and cpu. Throws Unavailable if a counter source that was
  // asked for by name, or the only arm, can't work.
  explicit Arms(const RunOptions& options);

  [[nodiscard]] bool simulates() const { return simulates_; }
  [[nodiscard]] const std::optional<Machine>& host() const { return host_; }  // if it measures

  // Adds the arms, the sources and why, and what the user should know about them.
  void describe(Run& run) const;
  // A stage for each arm. Without `enough`, the usual number of samples is taken.
  [[nodiscard]] Stages stages(const Enough& enough = {}) const;

 private:
  bool simulates_ = false;
  bool counters_unused_ = false;
  std::optional<Machine> host_;
  Texts sources_;
  std::string source_choice_;
  std::optional<std::string> why_not_native_;
};

// The sim arm's stage. The prediction is recorded with the checks on its benchmark.
Stage prediction_stage();
void add_checked_prediction(ScenarioRecord& record, const sim::Prediction& prediction,
                            const Machine& machine);

// The arms' stages, between one that predicts with causes and one that measures each instruction.
// Gives each scenario of `run` an explanation for them to fill.
Stages explaining_stages(Run& run, const Arms& arms, const RunOptions& options);

}  // namespace heapline
