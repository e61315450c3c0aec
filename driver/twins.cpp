#include "driver/twins.hpp"

#include <set>

namespace heapline {
namespace {

std::optional<Scenario> with_first_touch_copies(Scenario scenario) {
  const Parameters& own = scenario.parameters;
  // A barrier without runtime calls copies nothing.
  if (own.word("phase") != "relocating" || own.find("copy_order") != nullptr ||
      barrier_named(own.word("barrier")).runtime_calls == RuntimeCalls::never)
    return std::nullopt;
  scenario.parameters.set("copy_order", "first-touch");
  return scenario;
}

std::optional<Scenario> baseline_with_compressed_references(const Scenario& scenario,
                                                            const Baseline& baseline) {
  if (!barrier_named(scenario.parameters.word("barrier")).needs_wide_references)
    return std::nullopt;
  Scenario twin = baseline.applied_to(scenario);
  const std::string layout = twin.parameters.word("layout");
  if (layout != "wide-refs" && layout != "compact-wide-refs") return std::nullopt;
  twin.parameters.set("layout", layout == "wide-refs" ? "compressed" : "compact");
  return conflict_in(twin) ? std::nullopt : std::optional(twin);
}

}  // namespace

std::optional<Scenario> twin_of(const Scenario& scenario, AsideKind kind,
                                const Baseline& baseline) {
  return kind == AsideKind::moving_objects
             ? with_first_touch_copies(scenario)
             : baseline_with_compressed_references(scenario, baseline);
}

void plan_asides(Run& run) {
  const Baseline& baseline = run.provenance.baseline;
  std::set<std::string> served;
  for (const ScenarioRecord& record : run.scenarios) {
    if (baseline.holds_for(record.scenario) && record.failures.empty())
      served.insert(baseline.group_of(record.scenario));
  }
  for (ScenarioRecord& record : run.scenarios) {
    if (baseline.holds_for(record.scenario) || !record.failures.empty() ||
        !served.contains(baseline.group_of(record.scenario)))
      continue;
    for (std::size_t number = 0; number < aside_names.size(); ++number) {
      const auto kind = static_cast<AsideKind>(number);
      if (twin_of(record.scenario, kind, baseline)) record.asides.push_back({kind});
    }
  }
}

}  // namespace heapline
