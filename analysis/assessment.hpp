#pragma once

#include <memory>

#include "analysis/figures.hpp"
#include "analysis/labels.hpp"

// All that is made of a run. Every output and every gate reads this, and works out nothing more.
namespace heapline {

struct AssessedScenario : PerPart<Breakdown> {
  const ScenarioRecord* record = nullptr;
  std::string label;
  std::optional<std::size_t> baseline;  // index of the scenario that its differences refer to
  bool is_baseline = false;             // of another
  bool is_sound = false;                // no arm failed, and both did the same work
  bool shows_agreement = false;         // if that is required, and a verdict agrees
  // The record's, and then those that follow from its figures.
  Texts skips, failures, notes, sentences;
  std::vector<Expectation> expectations;  // each with its outcome
  std::map<AsideKind, Figures> apart;     // differences that are not its barrier's cost

  [[nodiscard]] const Scenario& scenario() const { return record->scenario; }
  [[nodiscard]] const Breakdown& main() const { return (*this)[record->main_part()]; }
  [[nodiscard]] bool ran() const;
  // Its failures, and the expectations that it failed.
  [[nodiscard]] Texts faults() const;
  // Its skips, and the expectations that could not be checked.
  [[nodiscard]] Texts gaps() const;
};

// What one barrier or layout does to one kernel, over the whole sweep.
struct Cost {
  std::string title;  // "g1 against none on tree-fragger"
  Texts sentences;
  std::size_t scenario = 0;  // where it is largest
};

// The same thing, said of several scenarios.
struct Remark {
  std::string text;
  std::vector<std::size_t> scenarios;
};

enum class Standing : std::uint8_t { passed, failed, not_judged };

struct Assessment {
  std::shared_ptr<const Run> run;
  Labels labels;
  std::vector<AssessedScenario> scenarios{};

  std::string baseline_name{}, baseline_settings{};  // "none" and "barrier=none", if one serves

  Texts findings{};           // the answer
  std::vector<Cost> costs{};  // the costliest first
  std::size_t spotlight = 0;  // the scenario that the answer is most about
  std::string model_match{};  // how the model fares against the hardware, if both ran
  std::vector<Remark> checks{}, notes{};
  Texts gaps{};  // what a merge found missing or doubled
  Standing standing = Standing::passed;

  // "size=1 barrier=g1: TEXT (likewise 3 others)"
  [[nodiscard]] std::string text_of(const Remark& remark) const;
};

Assessment assess(Run run);

}  // namespace heapline
