#include "analysis/assessment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/gates.hpp"
#include "analysis/sentences.hpp"
#include "analysis/wording.hpp"

namespace heapline {
namespace {

constexpr double negligible_runtime_calls = 0.001;
constexpr double negligible_share_of_collections = 0.05;

// A stored run may say it already.
void add_once(Texts& texts, const std::string& text) {
  if (std::ranges::count(texts, text) == 0) texts.push_back(text);
}

// The metrics in which the arms count the same thing.
std::vector<Metric> like_with_like(const Figures& figures, const ScenarioRecord& record) {
  // Counters see the instructions and stack traffic of the runtime's C++, and the model doesn't.
  const bool calls_runtime =
      record.simulated && record.simulated->runtime_calls >= negligible_runtime_calls;
  const bool is_throttled = record.executed && record.executed->is_throttled;
  std::vector<Metric> metrics;
  for (const auto& [metric, measured] : figures.measured) {
    const MetricKind kind = spec_of(metric).kind;
    const bool is_unlike =
        kind == MetricKind::code ? calls_runtime : kind == MetricKind::time && is_throttled;
    if (!is_unlike) metrics.push_back(metric);
  }
  return metrics;
}

Movements movements_in(const ScenarioRecord& record) {
  if (!record.simulated) return {};
  Movements movements{record.simulated->by_draw, record.simulated->swings};
  for (auto& [metric, values] : movements.by_draw) {
    for (double& value : values)
      value -= wording::value_of(record.parts[record.generated_code()].total.predicted, metric);
  }
  return movements;
}

// Of the miss rate that chance leaves least sure, if an automatic run ended before it was precise.
std::optional<std::string> imprecision_in(const ScenarioRecord& record) {
  if (!record.simulated) return std::nullopt;
  std::optional<std::string> note;
  double worst = 1;
  for (const Metric metric : sim::miss_rates) {
    const auto swings = wording::found_in(record.simulated->swings, metric);
    if (!swings) continue;
    const double value =
        wording::value_of(record.parts[record.generated_code()].total.predicted, metric);
    const double reach = sim::reach_of(*swings);
    if (reach <= worst * sim::precision_for(value)) continue;
    worst = reach / sim::precision_for(value);
    note = fmt::format(
        "its predicted {} vary within the run, and are known only as {:.2f} ± {:.2f}; set "
        "operations above {} to narrow that",
        spec_of(metric).words, value, reach, record.simulated->operations);
  }
  return note;
}

AssessedScenario assess_alone(const ScenarioRecord& record) {
  AssessedScenario own;
  own.record = &record;
  own.skips = record.skips;
  own.failures = record.failures;
  own.notes = record.notes;
  const bool did_other_work = record.simulated && record.executed && record.executed->checksum &&
                              record.executed->checksum != record.simulated->checksum;
  own.is_sound = record.failures.empty() && !did_other_work;
  if (did_other_work) {
    add_once(own.failures,
             "the two arms left different checksums, so they did not do the same work");
  }
  if (const auto note = imprecision_in(record)) add_once(own.notes, *note);
  if (record.lacked_its_pages()) {
    add_once(own.notes, fmt::format("only {:.0f}% of the heap got 2 MiB pages, so its measurements "
                                    "are compared with nothing; see `heapline doctor`",
                                    100 * record.executed->huge_page_share));
  }
  for (const Part part : all_parts) {
    const auto figures_in = [&](const Observed& observed) {
      Figures figures = figures_of(observed);
      for (auto& entry : figures.measured) {
        if (record.lacked_its_pages()) entry.second.caveat = "wrong pages";
      }
      return figures;
    };
    Figures& total = own[part].total = figures_in(record.parts[part].total);
    for (const auto& [site, observed] : record.parts[part].sites)
      own[part].sites[site] = figures_in(observed);
    if (!did_other_work && !record.lacked_its_pages())
      add_verdicts(total, like_with_like(total, record));
  }
  add_ranges(own[record.generated_code()].total, movements_in(record));
  for (auto& [metric, range] : own[record.generated_code()].total.predicted_ranges)
    range.low = std::max(range.low, 0.0);
  return own;
}

// A full collection restores locality, so the mutator's misses depend on how many there were.
void note_mix_of_collections(AssessedScenario& result, const ScenarioRecord& baseline) {
  if (!result.record->simulated || !baseline.simulated || baseline.is_cycle()) return;
  const CollectionCounts& own = result.record->simulated->collections;
  const CollectionCounts& base = baseline.simulated->collections;
  const auto share_of_full = [](const CollectionCounts& counts) {
    return static_cast<double>(counts.full) /
           std::max(1.0, static_cast<double>(counts.young + counts.full));
  };
  if ((own.young == 0) == (base.young == 0) && (own.full == 0) == (base.full == 0) &&
      std::abs(share_of_full(own) - share_of_full(base)) <= negligible_share_of_collections) {
    return;
  }
  add_once(result.notes,
           fmt::format("counted over {} young and {} full collections, and its baseline over {} "
                       "and {}, which is part of the difference; set operations higher to even "
                       "that out",
                       own.young, own.full, base.young, base.full));
}

void set_apart(AssessedScenario& own, const AssessedScenario& baseline) {
  const Figures& total = own.main().total;
  for (const Aside& aside : own.record->asides) {
    const AssessedScenario& listed = aside.kind == AsideKind::wide_references ? baseline : own;
    const MetricValues& predicted = listed.main().total.predicted;
    Figures change = aside.kind == AsideKind::moving_objects
                         ? predicted_difference(aside.twin, predicted)
                         : predicted_difference(predicted, aside.twin);
    for (const auto& [metric, paired] : aside.paired)
      add_difference(change, metric, paired, total.verdicts.contains(metric));
    if (!change.empty()) own.apart[aside.kind] = std::move(change);
  }
}

void subtract_baselines(std::vector<AssessedScenario>& scenarios, const Baseline& baseline) {
  std::map<std::string, std::size_t> baselines;
  for (std::size_t i = 0; i < scenarios.size(); ++i) {
    const Scenario& scenario = scenarios[i].scenario();
    if (baseline.holds_for(scenario)) baselines[baseline.group_of(scenario)] = i;
  }
  for (AssessedScenario& own : scenarios) {
    const auto found = baselines.find(baseline.group_of(own.scenario()));
    if (found == baselines.end() || baseline.holds_for(own.scenario())) continue;
    AssessedScenario& base = scenarios[own.baseline.emplace(found->second)];
    base.is_baseline = true;
    const bool are_sound = !own.record->lacked_its_pages() && !base.record->lacked_its_pages();
    for (const Part part : operation_parts) {
      own[part].minus_baseline = difference_of(own[part].total, base[part].total,
                                               own.record->parts[part].paired, are_sound);
    }
    add_ranges(own[own.record->generated_code()].minus_baseline, movements_in(*own.record),
               movements_in(*base.record));
    set_apart(own, base);
    note_mix_of_collections(own, *base.record);
  }
}

Texts notes_on(const AssessedScenario& own) {
  Texts notes = own.notes;
  for (const std::string& skip : own.skips) notes.push_back("skipped: " + skip);
  const auto add_absent = [&](const Absences& absent, bool measured) {
    std::map<std::string, Texts> by_reason;
    for (const auto& [metric, reason] : absent) {
      // Others are absent from most runs, by the nature of the kernel or the source.
      if (metric < Metric::l1d_misses || metric > Metric::page_walks) continue;
      if (!measured || own.main().total.as_measured(metric) == metric)
        by_reason[reason].emplace_back(name_of(metric));
    }
    for (const auto& [reason, metrics] : by_reason) {
      notes.push_back(fmt::format("{} not {}: {}", wording::listed(metrics),
                                  measured ? "measured" : "predicted", reason));
    }
  };
  if (own.record->simulated) add_absent(own.record->simulated->absent, false);
  if (own.record->executed) add_absent(own.record->executed->absent, true);
  return notes;
}

void gather_remarks(Assessment& all) {
  std::map<std::string, Remark> checks, notes;
  for (std::size_t i = 0; i < all.scenarios.size(); ++i) {
    const auto add = [&](Remark& remark, const std::string& text) {
      remark.text = text;  // of the last scenario, which is usually the largest
      remark.scenarios.push_back(i);
    };
    for (const BenchmarkCheck& check : all.scenarios[i].record->checks)
      add(checks[check.name], check.text);
    for (const std::string& note : notes_on(all.scenarios[i])) add(notes[note], note);
  }
  for (auto& entry : checks) all.checks.push_back(std::move(entry.second));
  for (auto& entry : notes) all.notes.push_back(std::move(entry.second));
  for (const std::string& note : all.run->notes) {
    if (note.starts_with(merge_problem_mark))
      all.gaps.push_back(note.substr(merge_problem_mark.size()));
  }
}

Texts with_expectations(Texts texts, const std::vector<Expectation>& all, Outcome outcome) {
  for (const Expectation& expectation : all) {
    if (expectation.outcome == outcome) texts.push_back(expectation.text);
  }
  return texts;
}

}  // namespace

bool AssessedScenario::ran() const { return !main().total.empty() || !failures.empty(); }

Texts AssessedScenario::faults() const {
  return with_expectations(failures, expectations, Outcome::failed);
}

Texts AssessedScenario::gaps() const {
  return with_expectations(skips, expectations, Outcome::skipped);
}

std::string Assessment::text_of(const Remark& remark) const {
  const std::size_t others = remark.scenarios.size() - 1;
  std::string text = scenarios[remark.scenarios.back()].label + ": " + remark.text;
  if (others == 0) return text;
  return fmt::format(
      "{} (likewise {})", text,
      others == 1 ? scenarios[remark.scenarios.front()].label : wording::counted(others, "other"));
}

Assessment assess(Run run) {
  const auto kept = std::make_shared<const Run>(std::move(run));
  Assessment all{kept, Labels(*kept)};
  for (const ScenarioRecord& record : kept->scenarios)
    all.scenarios.emplace_back(assess_alone(record)).label = all.labels.of(record.scenario);
  subtract_baselines(all.scenarios, kept->provenance.baseline);
  for (const AssessedScenario& own : all.scenarios) {
    if (!own.is_baseline) continue;
    all.baseline_name = variant_name(own.scenario(), kept->provenance.baseline);
    all.baseline_settings = baseline_text(own.scenario(), kept->provenance.baseline);
  }
  for (AssessedScenario& own : all.scenarios) {
    apply_gates(own, all);
    if (own.record->explanation) own.sentences = sentences_on(own, all);
  }
  gather_remarks(all);
  all.standing = standing_of(all);
  add_findings(all);
  return all;
}

}  // namespace heapline
