#include "analysis/sentences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "analysis/wording.hpp"

namespace heapline {
namespace {

using wording::found_in;
using wording::listed;

// A count that changes by less than this share is not worth a clause, however large it is.
constexpr double least_share_named = 0.01;
constexpr std::size_t most_misses_named = 3, most_real_named = 3, most_ranked = 5;

// One metric's difference in one part of one scenario.
struct Change {
  std::size_t scenario;
  Part part;
  Metric metric;
  const Figures* figures;

  [[nodiscard]] bool has(bool measured) const {
    return measured ? figures->measured.contains(metric) : figures->predicted.contains(metric);
  }
  [[nodiscard]] double value(bool measured) const {
    return measured ? figures->measured.at(metric).value : figures->predicted.at(metric);
  }
  [[nodiscard]] std::optional<double> share(bool measured) const {
    return found_in(measured ? figures->measured_shares : figures->predicted_shares, metric);
  }
  [[nodiscard]] bool is_time() const { return metric == Metric::ns; }
  // Times are compared by their shares, and counts as they are.
  [[nodiscard]] double size(bool measured) const {
    return is_time() ? share(measured).value_or(0) : value(measured);
  }
  [[nodiscard]] bool matters(bool measured) const {
    if (!has(measured)) return false;
    if (measured) return is_real(figures->effects.at(metric));
    return std::abs(size(false)) >= spec_of(metric).floor &&
           std::abs(share(false).value_or(1)) >= least_share_named;
  }
};
using Changes = std::vector<Change>;

// A cost stands for a metric rather than a saving, and a large one rather than a small.
bool outranks(double size, double other) {
  return std::pair(size > 0, std::abs(size)) > std::pair(other > 0, std::abs(other));
}

// For each metric that matters anywhere, the change that stands for it: time, then the largest.
Changes leading_changes(const Changes& changes, bool measured) {
  std::map<Metric, Change> by_metric;
  for (const Change& change : changes) {
    if (!change.matters(measured)) continue;
    Change& leading = by_metric.emplace(change.metric, change).first->second;
    if (outranks(change.size(measured), leading.size(measured))) leading = change;
  }
  Changes leading;
  for (const auto& entry : by_metric) leading.push_back(entry.second);
  std::ranges::stable_sort(leading, std::greater{}, [&](const Change& change) {
    return std::tuple(change.is_time(), change.value(measured) > 0,
                      std::abs(change.share(measured).value_or(1)));
  });
  return leading;
}

class CostWriter {
 public:
  explicit CostWriter(const Assessment& all) : all_(all), baseline_(all.run->provenance.baseline) {}

  // "g1", or "g1 on tree-fragger" where kernels are mixed.
  [[nodiscard]] std::string variant_of(std::size_t index) const {
    const Scenario& scenario = all_.scenarios[index].scenario();
    const std::string value = value_text(scenario, baseline_.key);
    return all_.labels.mixes_kernels() ? fmt::format("{} on {}", value, scenario.kernel->name)
                                       : value;
  }

  // Empty if nothing was predicted.
  [[nodiscard]] std::string predicted(const Changes& changes) const {
    if (std::ranges::none_of(changes, [](const Change& change) { return change.has(false); }))
      return "";
    const std::string start = fmt::format(
        "Against {}={}, the model predicts that {} with {} takes", baseline_.key, baseline_.value,
        changes.front().part == Part::mutator ? "an operation" : "a whole cycle",
        variant_of(changes.front().scenario));
    // Clauses that hold in the same place stand together, and the place is said once.
    std::vector<std::pair<std::string, Texts>> places;
    for (const Change& change : named_predictions(changes)) {
      const std::string where = is_constant(change, changes) ? part_of(change) : place_of(change);
      auto place = std::ranges::find(places, where, [](const auto& own) { return own.first; });
      if (place == places.end()) place = places.insert(place, {where, {}});
      place->second.push_back(clause_of(change, false));
    }
    if (places.empty()) return start + " much the same misses and instructions.";
    std::ranges::stable_partition(places, [](const auto& own) { return own.first.empty(); });
    Texts phrases;
    for (const auto& [where, clauses] : places) {
      const bool varies = where.find(" at ") != std::string::npos;
      phrases.push_back((varies ? "up to " : "") + listed(clauses) + where);
    }
    return fmt::format("{} {}.", start, fmt::join(phrases, "; and "));
  }

  // `named` are the predictions that the reader has just been told.
  [[nodiscard]] std::string measured(const Changes& changes, const Changes& named,
                                     bool of_several) const {
    std::map<Effect, std::size_t> tally;
    for (const Change& change : changes) {
      if (change.has(true)) ++tally[change.figures->effects.at(change.metric)];
    }
    if (tally.empty()) return "No difference was measured, so hardware has not confirmed this.";
    Texts real, unconfirmed;
    for (const Change& change : leading_changes(changes, true)) {
      if (real.size() == most_real_named) break;
      real.push_back(clause_of(change, true) +
                     (of_several ? " for " + variant_of(change.scenario) : "") + place_of(change));
    }
    for (const Change& change : named_predictions(named)) {
      const auto confirms = [&](const Change& other) {
        return other.metric == change.metric && other.matters(true) &&
               (other.value(true) > 0) == (change.value(false) > 0);
      };
      if (change.has(true) && std::ranges::none_of(named, confirms))
        unconfirmed.emplace_back(wording::subject_of(change.metric));
    }
    const std::size_t settled = tally[Effect::more] + tally[Effect::less];
    return fmt::format(
        "On hardware, {} of the {} measured {} real ({} negligible, {} unsettled){}{}{}{}.",
        settled == 0 ? "none" : fmt::to_string(settled),
        wording::counted(settled + tally[Effect::negligible] + tally[Effect::unsettled],
                         "difference"),
        settled > 1 ? "are" : "is", tally[Effect::negligible], tally[Effect::unsettled],
        real.empty() ? "" : (settled > real.size() ? ", above all " : ": "), listed(real),
        unconfirmed.empty() ? "" : "; it has not confirmed the change in ", listed(unconfirmed));
  }

 private:
  // Time and all changes to the code, but only the largest of the misses.
  static Changes named_predictions(const Changes& changes) {
    Changes named;
    std::size_t misses = 0;
    for (const Change& change : leading_changes(changes, false)) {
      const bool is_always_named =
          change.is_time() || spec_of(change.metric).kind == MetricKind::code;
      if (is_always_named || ++misses <= most_misses_named) named.push_back(change);
    }
    return named;
  }

  static std::string clause_of(const Change& change, bool measured) {
    return wording::more_or_fewer(change.value(measured), change.metric, change.share(measured));
  }

  static bool is_constant(const Change& change, const Changes& changes) {
    return std::ranges::all_of(changes, [&](const Change& other) {
      return other.metric != change.metric || other.part != change.part || !other.has(false) ||
             clause_of(other, false) == clause_of(change, false);
    });
  }

  static std::string part_of(const Change& change) {
    if (change.part == Part::mutator) return "";
    return change.part == Part::patching ? " in the patching" : " in the first calls";
  }

  [[nodiscard]] std::string place_of(const Change& change) const {
    const std::string settings =
        all_.labels.apart_from(baseline_.key, all_.scenarios[change.scenario].scenario());
    return part_of(change) + (settings.empty() ? "" : " at " + settings);
  }

  const Assessment& all_;
  const Baseline& baseline_;
};

struct Variant {
  Changes changes;
  std::optional<Change> largest{};  // in the metric that variants are ranked by
};

// Time, if there is any. Else the first kind of miss in which something changes, or else of code.
Metric ranking_metric(const Changes& changes, bool measured) {
  const auto priority = [&](const Change& change) {
    const MetricKind kind = spec_of(change.metric).kind;
    return std::tuple(!change.has(measured), !change.is_time(), !change.matters(measured),
                      kind != MetricKind::miss, change.metric);
  };
  return std::ranges::min(changes, {}, priority).metric;
}

std::string ranking_of(std::span<const Variant> variants, const CostWriter& writer,
                       const Baseline& baseline, bool measured) {
  Texts ranks;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    if (!variants[i].largest) continue;
    if (i + 1 >= most_ranked && i + 1 < variants.size()) {
      if (ranks.empty() || ranks.back() != "...") ranks.emplace_back("...");
      continue;
    }
    const Change& change = *variants[i].largest;
    const std::optional<double> share = change.share(measured);
    ranks.push_back(fmt::format("{} {}{}{}", writer.variant_of(change.scenario),
                                wording::signed_amount(change.value(measured)),
                                change.is_time() ? " ns" : "",
                                share ? " (" + wording::signed_percent(*share) + ")" : ""));
  }
  return fmt::format("From the costliest {} down, by its largest change in {} {}: {}.",
                     baseline.key, measured ? "measured" : "predicted",
                     wording::subject_of(variants.front().largest->metric), fmt::join(ranks, ", "));
}

}  // namespace

Texts rank_costs(Assessment& all) {
  const CostWriter writer(all);
  Changes changes;
  std::vector<Variant> variants;
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < all.scenarios.size(); ++i) {
    const AssessedScenario& own = all.scenarios[i];
    if (!own.baseline || own.main().minus_baseline.empty()) continue;
    const std::size_t place = places.emplace(writer.variant_of(i), variants.size()).first->second;
    variants.resize(places.size());
    for (const Part part : operation_parts) {
      const Figures& figures = own[part].minus_baseline;
      for (const Metric metric : figures.shown_metrics())
        variants[place].changes.push_back(changes.emplace_back(i, part, metric, &figures));
    }
  }
  std::erase_if(variants, [](const Variant& variant) { return variant.changes.empty(); });
  if (changes.empty()) return {};

  const bool measured = std::ranges::none_of(changes, [](const Change& c) { return c.has(false); });
  const Metric metric = ranking_metric(changes, measured);
  const auto size_of = [&](const Variant& variant) {
    return variant.largest ? variant.largest->size(measured) : -HUGE_VAL;
  };
  for (Variant& variant : variants) {
    const auto weight = [&](const Change& change) {
      const bool matters = change.matters(measured);
      return std::tuple(matters, matters && change.size(measured) > 0,
                        std::abs(change.size(measured)));
    };
    for (const Change& change : variant.changes) {
      if (change.metric != metric || !change.has(measured)) continue;
      if (!variant.largest || weight(change) > weight(*variant.largest)) variant.largest = change;
    }
  }
  std::ranges::stable_sort(variants, std::greater{}, size_of);
  const Baseline& baseline = all.run->provenance.baseline;
  for (const Variant& variant : variants) {
    const std::size_t scenario = variant.largest.value_or(variant.changes.front()).scenario;
    const Scenario& own = all.scenarios[scenario].scenario();
    Cost& cost = all.costs.emplace_back(
        Cost{fmt::format("{} against {} on {}", value_text(own, baseline.key), baseline.value,
                         own.kernel->name),
             {writer.predicted(variant.changes),
              writer.measured(variant.changes, variant.changes, false)},
             scenario});
    std::erase(cost.sentences, "");
  }

  const Variant& leading = *std::ranges::max_element(variants, {}, [&](const Variant& variant) {
    return variant.largest ? std::abs(size_of(variant)) : -1;
  });
  all.spotlight = all.costs[&leading - variants.data()].scenario;
  Texts findings{variants.size() > 1 ? ranking_of(variants, writer, baseline, measured) : "",
                 writer.predicted(leading.changes),
                 writer.measured(changes, leading.changes, variants.size() > 1 || measured)};
  std::erase(findings, "");
  return findings;
}

}  // namespace heapline
