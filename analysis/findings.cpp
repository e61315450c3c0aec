#include "analysis/sentences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/gates.hpp"
#include "analysis/wording.hpp"

namespace heapline {
namespace {

using wording::amount;
using wording::counted;

constexpr std::size_t most_ranges_named = 3;

// What the reader must know before trusting the rest.
Texts warnings_on(const Assessment& all) {
  Texts warnings;
  const std::string of_all = "of " + counted(all.scenarios.size(), "scenario");
  const auto warn = [&](std::string_view what, const auto& reasons_of) {
    const auto is_concerned = [&](const AssessedScenario& own) { return !reasons_of(own).empty(); };
    const auto first = std::ranges::find_if(all.scenarios, is_concerned);
    if (first == all.scenarios.end()) return;
    warnings.push_back(fmt::format("{} {} {}, first {}: {}.",
                                   std::ranges::count_if(all.scenarios, is_concerned), of_all, what,
                                   first->label, reasons_of(*first).front()));
  };
  warn("failed", std::mem_fn(&AssessedScenario::faults));
  warn("were skipped in whole or in part",
       [](const AssessedScenario& own) { return own.record->skips; });
  if (!all.gaps.empty())
    warnings.push_back(fmt::format("The merge is not whole: {}.", fmt::join(all.gaps, "; ")));
  if (all.standing == Standing::not_judged)
    warnings.emplace_back(
        "The run neither passes nor fails, since not all that was asked for could be checked.");
  return warnings;
}

// The least and the most of one metric over a sweep.
struct Range {
  Metric metric;
  const AssessedScenario* at_high;
  double low, high;

  [[nodiscard]] bool varies() const {
    return high - low >= spec_of(metric).floor * (metric == Metric::ns ? low : 1);
  }
};

// The metrics that change most over a sweep, or else the largest.
std::vector<Range> leading_ranges(const Assessment& all, Part part, bool measured) {
  std::map<Metric, Range> by_metric;
  for (const AssessedScenario& own : all.scenarios) {
    const Figures& figures = own[part].total;
    for (const Metric metric : figures.shown_metrics()) {
      if (!(measured ? figures.measured.contains(metric) : figures.predicted.contains(metric)))
        continue;
      const double value = measured ? figures.measured.at(metric).value : figures.best(metric);
      Range& range = by_metric.emplace(metric, Range{metric, &own, value, value}).first->second;
      range.low = std::min(range.low, value);
      if (value > range.high) std::tie(range.high, range.at_high) = std::pair(value, &own);
    }
  }
  std::vector<Range> ranges;
  for (const auto& [metric, range] : by_metric) {
    if (metric == Metric::l1d_misses || range.high >= spec_of(metric).floor)
      ranges.push_back(range);
  }
  std::ranges::stable_sort(ranges, std::greater{}, [](const Range& range) {
    return std::tuple(range.varies(), range.metric == Metric::ns,
                      spec_of(range.metric).kind != MetricKind::code, range.high - range.low);
  });
  ranges.resize(std::min(ranges.size(), most_ranges_named));
  return ranges;
}

// For a sweep without differences.
std::string range_finding(const Assessment& all, Part part, bool measured) {
  const std::vector<Range> ranges = leading_ranges(all, part, measured);
  if (ranges.empty()) return "";
  Texts clauses;
  const AssessedScenario* last_named = nullptr;
  for (const Range& range : ranges) {
    const auto& [metric, at_high, low, high] = range;
    const MetricSpec& spec = spec_of(metric);
    const double accesses = (*at_high)[part].total.accesses();
    const bool varies = range.varies();
    Texts asides;
    if (varies && low >= spec.floor) asides.push_back(wording::signed_percent(high / low - 1));
    if (!varies && spec.kind == MetricKind::miss && accesses > 0)
      asides.push_back(wording::percent(high / accesses) + " of its accesses");
    if (varies && std::exchange(last_named, at_high) != at_high)
      asides.push_back("most at " + at_high->label);
    clauses.push_back(
        fmt::format("{}{} {}{}", varies ? amount(low) + " to " : "", amount(high), spec.words,
                    asides.empty() ? "" : fmt::format(" ({})", fmt::join(asides, ", "))));
  }
  std::string_view kernel = all.scenarios.front().scenario().kernel->name;
  if (all.labels.mixes_kernels()) kernel = "these kernels";
  if (all.run->is_imported()) kernel = all.run->provenance.imported_from;
  return fmt::format("For {} of {}, the {} gives {}.",
                     part == Part::mutator    ? "an operation"
                     : part == Part::patching ? "the patching in a whole cycle"
                                              : "the first calls after a cycle",
                     kernel, measured ? "measurement" : "model", wording::listed(clauses));
}

// Empty unless it was explained. Its sentences tell of misses, which may not be what takes the
// time.
std::string cause_of(const AssessedScenario& own, const Assessment& all) {
  if (!own.is_sound || own.sentences.size() < 2) return "";
  const std::string start = fmt::format("The cause, for {}: ", own.label);
  // The first sentence then only counts the misses, and the second tells why.
  if (!own.baseline) return start + own.sentences[1];
  const Figures& change = own[own.record->generated_code()].minus_baseline;
  const double time = change.best(Metric::ns);
  const Metric part =
      std::ranges::max({Metric::instruction_ns, Metric::cache_ns, Metric::tlb_ns, Metric::fence_ns},
                       {}, [&](Metric each) { return change.best(each) * time; });
  const bool misses_tell = !all.scenarios[*own.baseline].sentences.empty() &&
                           !std::ranges::all_of(headline_misses(), [&](Metric miss) {
                             return own.main().minus_baseline.is_near_zero(miss);
                           });
  const bool time_matters =
      std::abs(wording::value_of(change.predicted_shares, Metric::ns)) >= spec_of(Metric::ns).floor;
  const bool is_in_memory = part == Metric::cache_ns || part == Metric::tlb_ns;
  if (misses_tell && (is_in_memory || !time_matters)) return start + own.sentences[0];
  if (!time_matters) return "";
  return fmt::format("{}the predicted {} ns includes {} {}.", start, wording::signed_amount(time),
                     wording::signed_amount(change.best(part)), spec_of(part).words);
}

std::string model_match_of(const Assessment& all) {
  std::map<Verdict, std::size_t> tally;
  std::size_t near_zero = 0;
  double widest_gap = 0;
  std::string furthest;
  for (const AssessedScenario& own : all.scenarios) {
    visit_judged(own, [&](Part part, const Figures& figures, bool is_difference) {
      for (const auto& [metric, verdict] : figures.verdicts) {
        ++(verdict == Verdict::agrees && figures.is_near_zero(metric) ? near_zero : tally[verdict]);
        const double predicted = figures.predicted.at(metric);
        const double measured = figures.measured.at(metric).value;
        const double gap = figures.gap_in(metric);
        if (verdict != Verdict::differs || is_difference || gap <= widest_gap) continue;
        widest_gap = gap;
        furthest = fmt::format(" It is furthest off in {} at {}: {} predicted, {} measured.",
                               figure_name(wording::subject_of(metric), part, false), own.label,
                               amount(predicted), amount(measured));
      }
    });
  }
  if (tally.empty() && near_zero == 0) return "";
  return fmt::format(
      "The model agrees with the hardware on {} and differs on {}; {} inconclusive, and {} near "
      "zero on both sides.{}",
      counted(tally[Verdict::agrees], "figure"), tally[Verdict::differs],
      fmt::format("{} {}", tally[Verdict::inconclusive],
                  tally[Verdict::inconclusive] == 1 ? "is" : "are"),
      near_zero, furthest);
}

}  // namespace

void add_findings(Assessment& all) {
  all.findings = warnings_on(all);
  all.model_match = model_match_of(all);
  all.spotlight = all.scenarios.size() - 1;  // which is usually the largest
  Texts answer = rank_costs(all);
  if (answer.empty()) {
    for (const Part part : operation_parts) {
      const std::string predicted = range_finding(all, part, false);
      answer.push_back(predicted.empty() ? range_finding(all, part, true) : predicted);
    }
  }
  std::ranges::copy(aside_findings(all), std::back_inserter(answer));
  if (!all.scenarios.empty()) answer.push_back(cause_of(all.scenarios[all.spotlight], all));
  // Kernels are mixed to try the model, so its match is then what was asked.
  if (all.labels.mixes_kernels()) {
    answer.insert(answer.begin(), all.model_match);
  } else if (all.costs.empty()) {
    answer.push_back(all.model_match);
  }
  std::ranges::remove_copy(answer, std::back_inserter(all.findings), "");
  if (all.findings.empty()) all.findings.emplace_back("There are no figures.");
}

}  // namespace heapline
