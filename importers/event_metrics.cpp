#include "importers/event_metrics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "importers/event_name.hpp"
#include "importers/report_text.hpp"

namespace heapline::reports {
namespace {

using enum CpuFamily;

constexpr std::array<std::pair<std::string_view, CpuFamily>, 15> family_names{{
    {"haswell", haswell},
    {"broadwell", haswell},
    {"skylake", skylake},
    {"skylake-sp", skylake},
    {"cascade-lake", skylake},
    {"icelake", skylake},
    {"icelake-sp", skylake},
    {"sapphire-rapids", sapphire_rapids},
    {"emerald-rapids", sapphire_rapids},
    {"alder-lake", sapphire_rapids},
    {"raptor-lake", sapphire_rapids},
    {"zen2", zen2},
    {"zen3", zen3},
    {"zen4", zen4},
    {"zen5", zen4},
}};

using Families = std::set<CpuFamily>;

struct Term {
  std::string name;
  std::uint64_t code = 0;
};

// One way to get a metric: the sum of some events.
struct Recipe {
  Families families;
  Metric metric;
  std::vector<Term> terms;
  bool vendor_named;  // so that the names alone say what was counted, whatever the family
  std::string_view caveat;
};

std::vector<Term> terms_named(std::string_view names) {
  std::vector<Term> terms;
  for (const std::string_view name : words_of(names))
    terms.push_back({parse_event_name(name).name});
  return terms;
}

// For a metric, the first recipe whose events are all there is taken. The events that the native
// arm counts come first, then perf's names for AMD's, then what perf's generic names and PCM's
// columns stand for (Linux: arch/x86/events/{intel,amd}/core.c; PCM: src/cpucounters.cpp).
std::vector<Recipe> all_recipes() {
  std::vector<Recipe> recipes;
  for (const CpuFamily family : {haswell, skylake, sapphire_rapids, zen2, zen3, zen4}) {
    for (const auto& [metric, events] : native::event_sums_of(family)) {
      Recipe& recipe = recipes.emplace_back(Recipe{{family}, metric, {}, true, ""});
      for (const native::Event& event : events)
        recipe.terms.push_back({parse_event_name(event.name).name, event.config});
    }
  }
  const auto named = [&](const Families& families, Metric metric, std::string_view names,
                         std::string_view caveat = "") {
    recipes.push_back({families, metric, terms_named(names), true, caveat});
  };
  const auto generic = [&](const Families& families, Metric metric, std::string_view names,
                           std::string_view caveat = "") {
    recipes.push_back({families, metric, terms_named(names), false, caveat});
  };
  using enum Metric;
  const Families intel{haswell, skylake, sapphire_rapids};
  const Families zen{zen2, zen3, zen4};
  constexpr std::string_view with_prefetches = "it takes in prefetches and instruction fetches";
  constexpr std::string_view loads_only = "it leaves out stores";

  named(zen, l1d_misses, "ls_dmnd_fills_from_sys.all");
  named(zen, l1d_fills, "ls_any_fills_from_sys.all");
  named(zen, l1d_fills, "l1_data_cache_fills_all");
  named(zen, dtlb_misses, "ls_l1_d_tlb_miss.all");
  named(zen, dtlb_misses, "l1_dtlb_misses");
  named(zen, page_walks, "ls_l1_d_tlb_miss.all_l2_miss");
  named(zen, l1i_misses, "ic_cache_fill_l2 ic_cache_fill_sys");
  named(zen, l2_misses, "l2_cache_req_stat.ls_rd_blk_c", "it takes in the L1's prefetches");

  generic(intel, loads, "L1-dcache-loads");
  generic(intel, loads, "dTLB-loads");
  generic(intel, stores, "L1-dcache-stores");
  generic(intel, stores, "dTLB-stores");
  generic({haswell, skylake}, l1d_fills, "L1-dcache-load-misses");
  generic({sapphire_rapids}, l1d_load_misses, "L1-dcache-load-misses",
          "it counts the reads that reach L2, the L1's prefetches too");
  generic(intel, l2_load_misses, "LLC-loads");
  generic(intel, l2_misses, "LLC-loads LLC-stores");
  generic(intel, l3_load_misses, "LLC-load-misses");
  generic(intel, l3_misses, "LLC-load-misses LLC-store-misses");
  generic(intel, l3_misses, "cache-misses", with_prefetches);
  named(intel, l3_misses, "longest_lat_cache.miss", with_prefetches);
  generic(intel, page_walks, "dTLB-load-misses dTLB-store-misses");
  generic(intel, page_walks, "dTLB-load-misses", loads_only);
  named(intel, page_walks, "dtlb_load_misses.walk_completed", loads_only);
  named(intel, dtlb_misses, "dtlb_load_misses.stlb_hit dtlb_load_misses.walk_completed",
        loads_only);
  generic({haswell, skylake}, l1i_misses, "L1-icache-load-misses");
  generic({sapphire_rapids}, l1i_misses, "L1-icache-load-misses",
          "it counts the L2's code reads, prefetches too");
  generic({haswell, skylake}, itlb_misses, "iTLB-loads iTLB-load-misses");

  generic(zen, l1d_fills, "L1-dcache-load-misses");
  generic(zen, l2_misses, "cache-misses", with_prefetches);
  generic(zen, dtlb_misses, "dTLB-loads");
  generic(zen, page_walks, "dTLB-load-misses");
  generic(zen, l1i_misses, "L1-icache-load-misses", "it counts 32-byte fetch windows");
  generic(zen, itlb_misses, "iTLB-loads iTLB-load-misses");

  generic({skylake, sapphire_rapids}, l2_load_misses, "L2MISS");
  generic({skylake, sapphire_rapids}, l3_load_misses, "L3MISS");
  generic({haswell}, l2_misses, "L2MISS", with_prefetches);
  generic({haswell}, l3_misses, "L3MISS", with_prefetches);
  return recipes;
}

// The counts of one kind of core, by name and by code.
class CoreEvents {
 public:
  explicit CoreEvents(const CounterRun& run) {
    std::vector<std::pair<EventName, const EventCount*>> usable;
    std::map<std::string, double> running;
    for (const EventCount& count : run.events) {
      EventName name = parse_event_name(count.name);
      if (!count.value || *count.value < 0 || name.kernel_only) continue;
      if (run.per_operation() && !count.unit.empty() && !same_word(count.unit, "#/op")) continue;
      running[name.pmu] = std::max(running[name.pmu], count.running_percent.value_or(100));
      usable.emplace_back(std::move(name), &count);
    }
    if (running["cpu_core"] + running["cpu_atom"] > 0) {
      pmu_ = running["cpu_atom"] > running["cpu_core"] ? "cpu_atom" : "cpu_core";
    }
    for (const auto& [name, count] : usable) {
      if (!name.pmu.empty() && name.pmu != pmu_) continue;
      by_name_.emplace(name.counts_instructions() ? "instructions" : name.name, count);
      if (const auto code = count->raw_code ? count->raw_code : name.code)
        by_code_.emplace(*code, count);
    }
  }

  [[nodiscard]] const std::string& pmu() const { return pmu_; }

  // Empty unless all are there.
  [[nodiscard]] std::vector<const EventCount*> find(const std::vector<Term>& terms,
                                                    bool by_code) const {
    std::vector<const EventCount*> counts;
    for (const Term& term : terms) {
      const auto named = by_name_.find(term.name);
      const auto coded = by_code && term.code != 0 ? by_code_.find(term.code) : by_code_.end();
      if (named == by_name_.end() && coded == by_code_.end()) return {};
      counts.push_back(coded != by_code_.end() ? coded->second : named->second);
    }
    return counts;
  }

 private:
  std::string pmu_;  // empty unless the CPU is a hybrid
  std::map<std::string, const EventCount*> by_name_;
  std::map<std::uint64_t, const EventCount*> by_code_;
};

ReportedMetric sum_of_counts(const std::vector<const EventCount*>& counts,
                             std::string_view caveat) {
  ReportedMetric sum{{}, "", std::string(caveat)};
  for (const EventCount* count : counts) {
    const Interval interval = count->interval();
    sum.value += interval.value;
    sum.low += interval.low;
    sum.high += interval.high;
    sum.events += (sum.events.empty() ? "" : " + ") + count->name;
  }
  return sum;
}

void apply_recipes(const CoreEvents& events, std::optional<CpuFamily> family, std::string_view gap,
                   ReportedMetrics& metrics) {
  static const std::vector<Recipe> recipes = all_recipes();
  for (const Recipe& recipe : recipes) {
    if (metrics.values.contains(recipe.metric)) continue;
    const bool applies = family ? recipe.families.contains(*family) : recipe.vendor_named;
    const auto counts =
        applies ? events.find(recipe.terms, family.has_value()) : std::vector<const EventCount*>();
    if (!counts.empty()) {
      metrics.values[recipe.metric] = sum_of_counts(counts, gap.empty() ? recipe.caveat : gap);
    }
  }
  for (const Recipe& recipe : recipes) {
    if (family || metrics.values.contains(recipe.metric)) continue;
    for (const EventCount* count : events.find(recipe.terms, true))
      metrics.need_family.insert(count->name);
  }
}

}  // namespace

CpuFamily cpu_family_named(std::string_view name, const Location& where) {
  Words names;
  for (const auto& [known, family] : family_names) names.push_back(known);
  return family_names.at(index_of_word(name, names, "CPU family", where)).second;
}

std::string ask_for_family() {
  return "name the CPU that counted them with --family: haswell, skylake, icelake, "
         "sapphire-rapids, zen2, zen3, zen4 or zen5";
}

ReportedMetrics metrics_of(const CounterRun& run, std::optional<CpuFamily> family) {
  ReportedMetrics metrics;
  if (!run.is_estimate()) return metrics;
  const CoreEvents events(run);
  if (const auto counts = events.find({{"instructions"}}, false); !counts.empty()) {
    metrics.values[Metric::instructions] = sum_of_counts(counts, run.gap);
  }
  // Performance cores count as Sapphire Rapids does. There is no table for efficiency cores.
  if (events.pmu() == "cpu_core" && !family) family = sapphire_rapids;
  if (events.pmu() != "cpu_atom") apply_recipes(events, family, run.gap, metrics);
  if (run.ns) metrics.values[Metric::ns] = {*run.ns, "time", run.time_caveat};
  return metrics;
}

}  // namespace heapline::reports
