#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/sentences.hpp"
#include "analysis/wording.hpp"
#include "support/text.hpp"

namespace heapline {
namespace {

using wording::found_in;
using wording::listed;

// A count that changes by less than this share is not worth a clause, however large it is.
constexpr double least_share_named = 0.01;
constexpr std::size_t most_misses_named = 3, most_real_named = 3, most_ranked = 5,
                      most_places_named = 3;

// One arm's difference in one metric, in one part of one scenario.
struct Change {
  const AssessedScenario* scenario;
  Part part;
  Metric metric;
  double value;
  std::optional<double> share;
  std::optional<Effect> effect;  // if it was measured

  [[nodiscard]] bool is_time() const { return metric == Metric::ns; }
  // Times are compared by their shares, and counts as they are.
  [[nodiscard]] double size() const { return is_time() ? share.value_or(0) : value; }
  [[nodiscard]] bool matters() const {
    if (effect) return is_real(*effect);
    return std::abs(size()) >= spec_of(metric).floor &&
           std::abs(share.value_or(1)) >= least_share_named;
  }
  // A cost stands for its metric rather than a saving, and a large one rather than a small.
  [[nodiscard]] auto weight() const {
    return std::tuple(matters(), matters() && value > 0, std::abs(size()));
  }
  [[nodiscard]] std::string clause() const { return wording::more_or_fewer(value, metric, share); }
  // It is a time's share that is the largest, and not its ns.
  [[nodiscard]] std::string as_the_most() const {
    if (!is_time()) return "up to " + clause();
    return fmt::format("up to {} {} time ({} ns)", wording::percent(std::abs(size())),
                       value < 0 ? "less" : "more", wording::signed_amount(value));
  }
  [[nodiscard]] const Figures& figures() const { return (*scenario)[part].minus_baseline; }
  [[nodiscard]] std::string in_part() const {
    return part == Part::mutator ? "" : fmt::format(" in the {}", wording::words_for(part));
  }
};
using Changes = std::vector<Change>;

// All that one barrier or layout changes, or all of them do.
struct Variant {
  Changes predicted, measured;
  const Change* largest = nullptr;  // in the metric that variants are ranked by

  void add(const AssessedScenario& own, Part part, bool with_measured) {
    const Figures& figures = own[part].minus_baseline;
    for (const Metric metric : figures.shown_metrics()) {
      if (const auto value = found_in(figures.predicted, metric))
        predicted.push_back(
            {&own, part, metric, *value, found_in(figures.predicted_shares, metric), {}});
      if (const auto effect = found_in(figures.effects, metric); effect && with_measured)
        measured.push_back({&own, part, metric, figures.measured.at(metric).value,
                            found_in(figures.measured_shares, metric), effect});
    }
  }
  [[nodiscard]] double rank() const { return largest != nullptr ? largest->size() : -HUGE_VAL; }
};

// For each metric that matters anywhere, the change that stands for it: time, then the largest.
// Time and changes to the code are always named, and only so many of the others.
Changes leading_changes(const Changes& changes, std::size_t most_others) {
  std::map<Metric, Change> by_metric;
  for (const Change& change : changes) {
    Change& leading = by_metric.emplace(change.metric, change).first->second;
    if (change.weight() > leading.weight()) leading = change;
  }
  Changes leading;
  for (const auto& entry : by_metric) leading.push_back(entry.second);
  std::ranges::stable_sort(leading, std::greater{}, [](const Change& change) {
    return std::tuple(change.is_time(), change.value > 0, std::abs(change.share.value_or(1)));
  });
  std::size_t others = 0;
  std::erase_if(leading, [&](const Change& change) {
    const bool is_other = !change.is_time() && spec_of(change.metric).kind != MetricKind::code;
    return !change.matters() || (is_other && ++others > most_others);
  });
  return leading;
}

Texts at_most(Texts places) {
  if (places.size() <= most_places_named) return places;
  const std::size_t rest = places.size() - most_places_named + 1;
  places.resize(most_places_named);
  places.back() = "in " + wording::counted(rest, "other scenario");
  return places;
}

struct CostWriter {
  const Labels& labels;
  const Baseline& baseline;
  std::string_view baseline_name, baseline_settings;

  // "g1", or "g1 on tree-fragger" where kernels are mixed.
  [[nodiscard]] std::string name_of(const AssessedScenario& own) const {
    const std::string value = variant_name(own.scenario(), baseline);
    return labels.mixes_kernels() ? fmt::format("{} on {}", value, own.scenario().kernel->name)
                                  : value;
  }

  [[nodiscard]] std::string place_of(const Change& change) const {
    Words unsaid = baseline.keys();
    if (change.effect) unsaid.push_back(machine_key);
    const std::string settings = labels.apart_from(unsaid, change.scenario->scenario());
    return change.in_part() + (settings.empty() ? "" : " at " + settings);
  }

  [[nodiscard]] std::string predicted(const Changes& changes) const {
    if (changes.empty()) return "";
    // Clauses that hold in the same place stand together, and the place is said once.
    std::vector<std::pair<std::string, Texts>> places;
    for (const Change& change : leading_changes(changes, most_misses_named)) {
      const bool varies = std::ranges::any_of(changes, [&](const Change& other) {
        return other.metric == change.metric && other.part == change.part &&
               other.clause() != change.clause();
      });
      const std::string where = varies ? place_of(change) : change.in_part();
      auto place = std::ranges::find(places, where, [](const auto& own) { return own.first; });
      if (place == places.end())
        place = places.insert(varies ? place : places.begin(), {where, {}});
      place->second.push_back(varies && place->second.empty() ? change.as_the_most()
                                                              : change.clause());
    }
    Texts phrases;
    for (const auto& [where, clauses] : places) phrases.push_back(listed(clauses) + where);
    if (phrases.empty()) phrases.emplace_back("much the same misses and instructions");
    return fmt::format("Against {}, the model predicts that {} with {} takes {}.",
                       baseline_settings,
                       changes.front().part == Part::mutator ? "an operation" : "a whole cycle",
                       name_of(*changes.front().scenario), fmt::join(phrases, "; "));
  }

  // The reader has just been told the predictions of `told`.
  [[nodiscard]] std::string measured(const Changes& changes, const Variant& told) const {
    if (changes.empty()) return "No difference was measured, so hardware has not confirmed this.";
    const bool needs_names = told.predicted.empty() || changes.size() > told.measured.size();
    Texts real, unconfirmed;
    for (const Change& change : leading_changes(changes, most_real_named))
      real.push_back(change.clause() + (needs_names ? " for " + name_of(*change.scenario) : "") +
                     place_of(change));
    for (const Change& change : leading_changes(told.predicted, most_misses_named)) {
      const auto confirms = [&](const Change& seen) {
        return seen.metric == change.metric && seen.matters() &&
               (seen.value > 0) == (change.value > 0);
      };
      if (std::ranges::count(told.measured, change.metric, &Change::metric) > 0 &&
          std::ranges::none_of(told.measured, confirms))
        unconfirmed.emplace_back(wording::subject_of(change.metric));
    }
    const auto count = [&](Effect effect) {
      return std::ranges::count(changes, effect, &Change::effect);
    };
    const auto settled = count(Effect::more) + count(Effect::less);
    return fmt::format(
        "On hardware, {} of the {} measured {} real ({} negligible, {} unsettled){}{}{}{}.",
        settled == 0 ? "none" : fmt::to_string(settled),
        wording::counted(changes.size(), "difference"), settled > 1 ? "are" : "is",
        count(Effect::negligible), count(Effect::unsettled),
        real.empty() ? "" : (settled > std::ssize(real) ? ", above all " : ": "), listed(real),
        unconfirmed.empty() ? "" : "; it has not confirmed the change in ", listed(unconfirmed));
  }

  // Of the first kind of miss that the model expects to change: where the hardware shows it too.
  [[nodiscard]] std::string confirmation(const Variant& variant) const {
    std::optional<Change> first;
    Changes confirmed;
    Texts unconfirmed;
    for (const Change& expected : variant.predicted) {
      const bool was_measured = expected.figures().effects.contains(expected.metric);
      if (expected.matters() && was_measured && spec_of(expected.metric).kind == MetricKind::miss &&
          (!first || expected.metric < first->metric))
        first = expected;
    }
    for (const Change& seen : variant.measured) {
      if (!first || seen.metric != first->metric) continue;
      const double expected = wording::value_of(seen.figures().predicted, seen.metric);
      if (seen.matters() && seen.value * first->value > 0) {
        confirmed.push_back(seen);
      } else if (expected * first->value > 0 && std::abs(expected) >= spec_of(seen.metric).floor) {
        unconfirmed.emplace_back(trimmed(place_of(seen)));
      }
    }
    if (confirmed.empty()) return "";
    Texts places;
    for (const Change& seen : confirmed) {
      const Measured& measured = seen.figures().measured.at(seen.metric);
      places.push_back(fmt::format("{} ({} to {}){}", wording::signed_amount(seen.value),
                                   wording::signed_amount(measured.low),
                                   wording::signed_amount(measured.high), place_of(seen)));
    }
    return fmt::format(
        "Hardware confirms that {} {} {}: {}{}.", name_of(*first->scenario),
        first->value > 0 ? "costs" : "saves", spec_of(first->metric).words, listed(at_most(places)),
        unconfirmed.empty()
            ? ""
            : fmt::format("; but not {}", fmt::join(at_most(unconfirmed), ", nor ")));
  }

  [[nodiscard]] std::string form_dependence(const Changes& measured) const {
    Texts places;
    for (const Change& change : measured) {
      const auto span = found_in(change.figures().depends_on_form, change.metric);
      if (!span) continue;
      places.push_back(fmt::format("from {} to {} ns for {}{}", wording::signed_amount(span->low),
                                   wording::signed_amount(span->high), name_of(*change.scenario),
                                   place_of(change)));
    }
    if (places.empty()) return "";
    return fmt::format(
        "Whether time is lost or gained depends on how the code happens to be laid out, so that is "
        "no cost: {}.",
        listed(at_most(places)));
  }

  [[nodiscard]] std::string frame_dependence(const Changes& predicted) const {
    for (const Change& change : predicted) {
      const auto range = found_in(change.figures().placement_ranges, change.metric);
      const double floor = spec_of(change.metric).floor;
      if (change.is_time() || !range || range->low > -floor / 2 || range->high < floor / 2)
        continue;
      return fmt::format(
          "Where pages land in memory decides the sign of the predicted change in {} for {}{}: it "
          "ranges from {} to {}.",
          spec_of(change.metric).words, name_of(*change.scenario), place_of(change),
          wording::signed_amount(range->low), wording::signed_amount(range->high));
    }
    return "";
  }

  [[nodiscard]] std::string ranking(const std::vector<Variant>& variants) const {
    Texts ranks;
    for (const Variant& variant : variants) {
      const Change* change = variant.largest;
      if (change == nullptr || !change->matters()) continue;
      ranks.push_back(fmt::format(
          "{} {}{}{}", name_of(*change->scenario), wording::signed_amount(change->value),
          change->is_time() ? " ns" : "", wording::in_brackets(change->share)));
    }
    if (variants.size() < 2 || ranks.empty()) return "";
    const std::size_t rest = variants.size() - ranks.size();
    if (ranks.size() > most_ranked)
      *ranks.erase(ranks.begin() + most_ranked - 1, ranks.end() - 2) = "...";
    const Change& first = *variants.front().largest;
    return fmt::format(
        "From the costliest {} down, by its largest change in {} {} against {}: {}{}.",
        kind_of_variant(baseline), first.effect ? "measured" : "predicted",
        wording::subject_of(first.metric), baseline_name, fmt::join(ranks, ", "),
        rest == 0 ? "" : fmt::format("; next to none for {}", wording::counted(rest, "other")));
  }
};

// By time, if that changes. Else by the first kind of miss in which something changes, or else of
// code.
void rank(std::vector<Variant>& variants, const Variant& whole) {
  const auto arm = whole.predicted.empty() ? &Variant::measured : &Variant::predicted;
  const Metric metric =
      std::ranges::min(whole.*arm, {}, [](const Change& change) {
        return std::tuple(!change.matters(), !change.is_time(),
                          spec_of(change.metric).kind != MetricKind::miss, change.metric);
      }).metric;
  for (Variant& variant : variants) {
    for (const Change& change : variant.*arm) {
      if (change.metric == metric &&
          (variant.largest == nullptr || change.weight() > variant.largest->weight()))
        variant.largest = &change;
    }
  }
  std::ranges::stable_sort(variants, std::greater{}, &Variant::rank);
}

}  // namespace

Texts rank_costs(Assessment& all) {
  const CostWriter writer{all.labels, all.run->provenance.baseline, all.baseline_name,
                          all.baseline_settings};
  Variant whole;
  std::vector<Variant> variants;
  std::map<std::string, std::size_t> places;
  for (const AssessedScenario& own : all.scenarios) {
    for (const Part part : operation_parts) {
      if (own[part].minus_baseline.shown_metrics().empty()) continue;
      const std::size_t place = places.emplace(writer.name_of(own), places.size()).first->second;
      variants.resize(places.size());
      // Under each further model, a scenario has the same measurements again.
      const bool is_first = all.run->machines.size() < 2 ||
                            &all.run->machine_of(own.scenario()) == all.run->machines.data();
      variants[place].add(own, part, is_first);
      whole.add(own, part, is_first);
    }
  }
  if (variants.empty()) return {};
  rank(variants, whole);
  const Variant* leading = &variants.front();
  for (const Variant& variant : variants) {
    if (variant.largest == nullptr) continue;
    if (-variant.rank() > std::abs(leading->rank())) leading = &variant;
    const AssessedScenario& own = *variant.largest->scenario;
    all.costs.push_back(
        {fmt::format("{} against {} on {}", variant_name(own.scenario(), writer.baseline),
                     all.baseline_name, own.scenario().kernel->name),
         {writer.predicted(variant.predicted), writer.confirmation(variant),
          writer.measured(variant.measured, variant), writer.form_dependence(variant.measured)},
         static_cast<std::size_t>(&own - all.scenarios.data())});
    std::erase(all.costs.back().sentences, "");
  }
  all.spotlight = leading->largest->scenario - all.scenarios.data();
  return {writer.ranking(variants),
          writer.predicted(leading->predicted),
          writer.frame_dependence(whole.predicted),
          writer.confirmation(*leading),
          writer.measured(whole.measured, *leading),
          writer.form_dependence(whole.measured)};
}

}  // namespace heapline
