#include "analysis/gates.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/wording.hpp"

namespace heapline {
namespace {

// A quotient of whole counts, or a difference of two, is off by about this much.
constexpr double rounding = 1e-9;

std::string bounded_figure(const Bound& bound) {
  return fmt::format(
      "{}: {} {}", bound.location.text(), bound.of_measured ? "measured" : "predicted",
      figure_name(name_of(bound.metric), bound.of_first_calls ? Part::first_calls : Part::mutator,
                  bound.minus_baseline));
}

bool arm_ran(const Bound& bound, const ScenarioRecord& record) {
  return bound.of_measured ? record.executed.has_value() : record.simulated.has_value();
}

// Skipped where the arm did not run; failed where it ran and has no such figure.
Expectation check_bound(const Bound& bound, const AssessedScenario& own, const Assessment& all) {
  const auto unchecked = [&](Outcome outcome, std::string_view why) {
    return Expectation{bound, outcome, unchecked_text(bound, why)};
  };
  const ScenarioRecord& record = *own.record;
  if (!arm_ran(bound, record)) return unchecked(Outcome::skipped, "that arm did not run");
  if (is_deferred(bound, own, all))
    return unchecked(Outcome::skipped, "its baseline is in another shard");
  if (bound.minus_baseline && !own.baseline)
    return unchecked(Outcome::failed, "it has no baseline");
  const ScenarioRecord& base = bound.minus_baseline ? *all.scenarios[*own.baseline].record : record;
  if (!arm_ran(bound, base)) return unchecked(Outcome::skipped, "the baseline did not run");
  if (bound.of_measured && (record.lacked_its_pages() || base.lacked_its_pages()))
    return unchecked(Outcome::skipped, "the heap did not get its 2 MiB pages");
  if (bound.of_first_calls && !record.is_cycle())
    return unchecked(Outcome::failed, "the kernel has no first calls");

  const Breakdown& part = bound.of_first_calls ? own.first_calls : own.main();
  const Figures& figures = bound.minus_baseline ? part.minus_baseline : part.total;
  if (!(bound.of_measured ? figures.measured.contains(bound.metric)
                          : figures.predicted.contains(bound.metric))) {
    const Absences& absent = bound.of_measured ? record.executed->absent : record.simulated->absent;
    return unchecked(Outcome::failed,
                     wording::found_in(absent, bound.metric).value_or("there is no such figure"));
  }
  const double value = bound.of_measured ? figures.measured.at(bound.metric).value
                                         : figures.predicted.at(bound.metric);
  const bool met = value >= bound.low - rounding && value <= bound.high + rounding;
  return {bound, met ? Outcome::met : Outcome::failed,
          fmt::format("{} is {:.6g}, {} [{}, {}]", bounded_figure(bound), value,
                      met ? "within" : "outside", bound.low, bound.high)};
}

// A scenario fails if any verdict is `differs`, and is skipped if one is inconclusive or there is
// none.
void require_agreement(AssessedScenario& own) {
  bool has_any = false;
  visit_judged(own, [&](Part part, const Figures& figures, bool is_difference) {
    for (const auto& [metric, verdict] : figures.verdicts) {
      has_any = true;
      own.shows_agreement =
          own.shows_agreement || (verdict == Verdict::agrees && !figures.is_near_zero(metric));
      if (verdict == Verdict::agrees) continue;
      const Measured& measured = figures.measured.at(metric);
      (verdict == Verdict::differs ? own.failures : own.skips)
          .push_back(fmt::format("{} {}: predicted {:.2f}, measured {:.2f} to {:.2f} by {}",
                                 figure_name(name_of(metric), part, is_difference),
                                 name_of(verdict), figures.predicted.at(metric), measured.low,
                                 measured.high, measured.source));
    }
  });
  if (!has_any) own.skips.emplace_back("no metric was both predicted and measured");
  // Figures near zero show little, unless they are all that there is.
  own.shows_agreement = own.shows_agreement || own.skips.empty();
}

}  // namespace

std::string figure_name(std::string_view metric, Part part, bool is_difference) {
  return fmt::format("{}{}{}{}", metric, part == Part::mutator ? "" : " of the ",
                     wording::words_for(part), is_difference ? " minus the baseline's" : "");
}

std::string unchecked_text(const Bound& bound, std::string_view why) {
  return fmt::format("{} was not checked: {}", bounded_figure(bound), why);
}

bool is_deferred(const Bound& bound, const AssessedScenario& own, const Assessment& all) {
  return bound.minus_baseline && !own.baseline && all.run->positions && arm_ran(bound, *own.record);
}

void apply_gates(AssessedScenario& own, const Assessment& all) {
  if (all.run->provenance.requires_agreement) require_agreement(own);
  for (const Expectation& expectation : own.record->expectations)
    own.expectations.push_back(expectation.bound ? check_bound(*expectation.bound, own, all)
                                                 : expectation);
}

Standing standing_of(const Assessment& all) {
  const auto has_failed = [](const AssessedScenario& own) { return !own.faults().empty(); };
  if (!all.gaps.empty() || std::ranges::any_of(all.scenarios, has_failed)) return Standing::failed;
  // What the user left out, by the choice of arms, machine or shard, is not held against the run.
  const auto lacks_a_check = [&](const AssessedScenario& own) {
    return std::ranges::any_of(own.expectations, [&](const Expectation& each) {
      return each.bound && each.outcome == Outcome::skipped &&
             !is_deferred(*each.bound, own, all) &&
             std::ranges::count(all.run->provenance.arms,
                                each.bound->of_measured ? "native" : "sim") > 0;
    });
  };
  if (std::ranges::any_of(all.scenarios, lacks_a_check)) return Standing::not_judged;
  const bool is_judged =
      all.run->provenance.requires_agreement
          ? std::ranges::all_of(all.scenarios, &AssessedScenario::shows_agreement)
          : std::ranges::any_of(all.scenarios, &AssessedScenario::ran);
  return is_judged || all.scenarios.empty() ? Standing::passed : Standing::not_judged;
}

}  // namespace heapline
