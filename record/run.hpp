#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/observation.hpp"
#include "sim/explain/explanation.hpp"

// What a run found, and nothing that can be worked out from that. record/codec.cpp names every
// member, for the results file, the journal and the workers' messages alike.
namespace heapline {

using Texts = std::vector<std::string>;

inline constexpr std::size_t most_scenarios = 100'000;  // in a sweep

// How the model ran. But for `needed`, the members are a sim::Prediction's.
struct Simulated {
  Operations warmup = 0, operations = 0;
  std::optional<bool> steady{};
  std::optional<Operations> period{};
  std::optional<double> runtime_calls{};
  Checksum checksum{};
  std::uint64_t lines = 0, pages = 0;
  CollectionCounts collections{};
  std::map<std::string, double> slow_paths{};
  Absences absent{};
  std::map<Metric, std::vector<double>> by_draw{};
  std::uint64_t frame_draw = 0;
  std::optional<RunLengths> needed{};  // by itself, once it has been evened out with its group
  Operations skimmed = 0, round = 0;
  sim::Swings swings{};

  bool operator==(const Simulated&) const = default;
};

// How the machine code ran.
struct Executed {
  std::size_t repeats = 0, heaps = 0;
  double huge_page_share = 0;
  bool got_its_pages = true;
  bool is_throttled = false;  // so that the clock also counts its waits
  std::optional<Checksum> checksum{};
  Absences absent{};
  std::optional<L3Share> l3_share{};  // while it ran, if a calibrated model needed that

  bool operator==(const Executed&) const = default;
};

// A way in which a benchmark may not measure what its author meant.
struct BenchmarkCheck {
  std::string name;  // "sliver", "short-period", "tlb-bound", "fresh-heap" or "unsteady"
  std::string text;  // what was found and what to do, to follow the scenario's label and a colon

  bool operator==(const BenchmarkCheck&) const = default;
};

// What a manifest expects of a figure.
struct Bound {
  Location location{};
  Metric metric{};
  bool minus_baseline = false, of_measured = false, of_first_calls = false;
  double low = 0, high = 0;

  bool operator==(const Bound&) const = default;
};

enum class Outcome : std::uint8_t { met, failed, skipped };
inline const Words outcome_names{"met", "failed", "skipped"};

struct Expectation {
  std::optional<Bound> bound{};
  // In a Run, only where there is no bound to work them out from.
  Outcome outcome{};
  std::string text{};

  bool operator==(const Expectation&) const = default;
};

// An instruction of the generated code, or a site of the runtime.
struct ListedLine {
  std::string body{};  // "loop", "method 2" or "runtime"
  std::uint32_t offset = 0;
  std::string text{}, site{};
  std::size_t instruction = 0;  // of the IR
  bool is_idle = false;
  Observed figures{};

  bool operator==(const ListedLine&) const = default;
};

// What `explain` adds.
struct Explanation {
  PerPart<sim::Causes> causes{};
  std::vector<ListedLine> listing{};  // empty if the model did not run
  std::string why_no_causes{}, why_listing_not_measured{};
  Texts sentences{};  // only where the causes that they came from were not all stored

  bool operator==(const Explanation&) const = default;
};

// A difference that is shown apart from a barrier's cost. It takes one more scenario, the twin.
enum class AsideKind : std::uint8_t {
  moving_objects,        // the twin, whose copies lie as they were reached, less the scenario
  wide_references,       // the baseline less the twin, which is it with compressed references
  with_wide_references,  // the scenario less that twin
};
inline const Words aside_names{"moving_objects", "wide_references", "with_wide_references"};

// Of the main part.
struct Aside {
  AsideKind kind{};
  MetricValues twin{};  // predicted
  PairedFigures paired{};

  bool operator==(const Aside&) const = default;
};

struct ScenarioRecord {
  Scenario scenario;
  PerPart<Observations> parts{};
  // An arm that was not asked for, could not run or failed has left nothing.
  std::optional<Simulated> simulated{};
  std::optional<Executed> executed{};
  std::optional<Bytes> heap_bytes{};
  // For scoring a model: what plain LRU predicts, and the time with each length of a JMH harness.
  MetricValues plain_lru{};
  std::vector<double> ns_with_harness{};
  std::vector<Aside> asides{};
  std::optional<Explanation> explanation{};
  std::vector<Expectation> expectations{};
  std::vector<BenchmarkCheck> checks{};
  Texts skips{};     // why it, or an arm, could not run here
  Texts failures{};  // what went wrong in running it
  Texts notes{};

  // Whether an operation is a whole cycle, with the parts `patching` and `first_calls`.
  [[nodiscard]] bool is_cycle() const { return !parts.first_calls.empty(); }
  [[nodiscard]] Part main_part() const { return is_cycle() ? Part::patching : Part::mutator; }
  [[nodiscard]] Part generated_code() const {
    return is_cycle() ? Part::first_calls : Part::mutator;
  }
  [[nodiscard]] bool lacked_its_pages() const { return executed && !executed->got_its_pages; }
  bool operator==(const ScenarioRecord&) const = default;
};

// What differences refer to: the scenarios in which `key` has `value`, and `others` have theirs.
struct Baseline {
  std::string key = "barrier", value{};
  std::map<std::string, std::string> others{};

  [[nodiscard]] Words keys() const;
  [[nodiscard]] bool holds_for(const Scenario& scenario) const;
  // The scenario's baseline, whether or not the sweep has it.
  [[nodiscard]] Scenario applied_to(Scenario scenario) const;
  // Equal for a scenario and its baseline, and for no others.
  [[nodiscard]] std::string group_of(const Scenario& scenario) const;
  bool operator==(const Baseline&) const = default;
};

struct Shard {
  std::size_t number = 1, count = 1;

  [[nodiscard]] std::string text() const;  // "2/8"
  bool operator==(const Shard&) const = default;
};

struct LoadedPlugin {
  std::string path, digest;

  bool operator==(const LoadedPlugin&) const = default;
};

// One of the runs that a merge was made of.
struct MergedRun {
  std::string path, started;
  Texts overrides;
  std::string shard;

  bool operator==(const MergedRun&) const = default;
};

struct Provenance {
  std::string version, started;
  std::string manifest_path, manifest_text;
  Texts overrides, arms;
  std::uint64_t seed = 1;
  std::optional<Operations> warmup, operations;  // if they were set
  Baseline baseline;
  std::optional<double> budget;  // in seconds, if it was set
  bool requires_agreement = false;
  std::vector<LoadedPlugin> plugins;
  std::string sweep_id;  // equal in all shards of a sweep
  std::size_t sweep_size = 0;
  std::optional<Shard> shard;
  std::string run_id;  // equal only if one run may carry on from the other
  std::optional<Machine> measured_on;
  std::string operating_system;
  Texts sources;
  std::string source_choice;  // why those
  std::string imported_from;  // the file, if this is another tool's report
  std::vector<MergedRun> merged;

  bool operator==(const Provenance&) const = default;
};

// The parameter that names a scenario's model, in a run of several.
inline constexpr std::string_view machine_key = "machine";
// Ends the note on an expectation that no scenario is left for.
inline constexpr std::string_view dropped_mark = ": not checked, since --set leaves it no scenario";
// Starts the notes on what a merge found missing, unfinished or doubled.
inline constexpr std::string_view merge_problem_mark = "when merged: ";

struct Run {
  std::vector<Machine> machines{};  // the models
  Provenance provenance{};
  Texts notes{};
  // Each scenario's index in the whole sweep, if these are not all of it.
  std::optional<std::vector<std::size_t>> positions{};
  std::vector<ScenarioRecord> scenarios{};

  // One with no name and no levels, if the run has no model.
  [[nodiscard]] const Machine& machine_of(const Scenario& scenario) const;
  // That model; if it is the calibrated one, with the share of the L3 that the scenario had.
  [[nodiscard]] Machine model_for(const ScenarioRecord& record) const;
  [[nodiscard]] bool is_calibrated() const;  // any of its models
  [[nodiscard]] bool is_imported() const { return !provenance.imported_from.empty(); }
  bool operator==(const Run&) const = default;
};

// Equal for scenarios that differ in nothing, or only in the keys `apart_from`.
std::string identity_of(const Scenario& scenario, const Words& apart_from = {});

// A kernel that this program lacks, such as a plugin's, gets a stand-in that has only its name.
const KernelKind* kernel_called(const std::string& name);

// A stored scenario's values, checked as a manifest's are, with defaults for the keys it lacks.
Parameters checked_parameters(const Scenario& stored, const Location& where);

}  // namespace heapline
