#include "driver/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/wording.hpp"
#include "driver/run_plan.hpp"
#include "driver/workers.hpp"
#include "hwmodel/host_memory.hpp"

namespace heapline {
namespace {

Baseline given_baseline(const Manifest& manifest) {
  Baseline baseline;
  for (const Axis& axis : manifest.baseline) {
    if (manifest.base.parameters.find(axis.key) == nullptr &&
        manifest.find_axis(axis.key) == nullptr) {
      throw InputError(axis.location, fmt::format("only the baseline would have {}", axis.key),
                       "give it a value under [sweep] too");
    }
    baseline.others[axis.key] = to_text(axis.values.front());
  }
  const auto first = baseline.others.extract(
      baseline.others.contains("barrier") ? "barrier" : baseline.others.begin()->first);
  return {first.key(), first.mapped(), baseline.others};
}

Baseline baseline_of(const Manifest& manifest) {
  if (!manifest.baseline.empty()) return given_baseline(manifest);
  const Axis* barriers = manifest.find_axis("barrier");
  const Axis* layouts = manifest.find_axis("layout");
  const auto is_swept = [](const Axis* axis) { return axis != nullptr && axis->values.size() > 1; };
  if (is_swept(layouts) && !is_swept(barriers)) return {"layout", to_text(layouts->values.front())};
  if (barriers != nullptr) return {"barrier", to_text(barriers->values.front())};
  return {"barrier", manifest.base.parameters.word("barrier")};
}

// The barrier that makes the whole sweep take wide references, so that only barriers differ.
std::optional<std::string> widening_barrier(const Manifest& manifest) {
  const Axis* barriers = manifest.find_axis("barrier");
  if (barriers == nullptr || manifest.find_axis("layout") != nullptr ||
      std::ranges::count(manifest.base.kernel->fixed_keys, "layout") > 0) {
    return std::nullopt;
  }
  for (const ParameterValue& name : barriers->values) {
    if (barrier_named(to_text(name)).needs_wide_references) return to_text(name);
  }
  return std::nullopt;
}

// One that the sweep lacks comes before the first scenario that needs it.
std::vector<Scenario> with_baselines(const std::vector<Scenario>& scenarios,
                                     const Baseline& baseline) {
  std::set<std::string> served;
  for (const Scenario& scenario : scenarios) {
    if (baseline.holds_for(scenario)) served.insert(baseline.group_of(scenario));
  }
  std::vector<Scenario> all;
  for (const Scenario& scenario : scenarios) {
    if (served.insert(baseline.group_of(scenario)).second)
      all.push_back(baseline.applied_to(scenario));
    all.push_back(scenario);
  }
  return all;
}

std::vector<Scenario> product_of(const Manifest& manifest) {
  std::vector<Scenario> scenarios{manifest.base};
  if (widening_barrier(manifest)) scenarios.front().parameters.set("layout", "wide-refs");
  std::size_t count = 1;
  for (const Axis& axis : manifest.axes) {
    count *= axis.values.size();
    if (count > most_scenarios) {
      throw InputError(axis.location,
                       fmt::format("the sweep has more than {} scenarios", most_scenarios),
                       "sweep fewer values, or split the manifest");
    }
  }
  for (const Axis& axis : manifest.axes) {
    std::vector<Scenario> longer;
    for (const Scenario& scenario : scenarios) {
      for (const ParameterValue& value : axis.values)
        longer.emplace_back(scenario).parameters.set(axis.key, value);
    }
    scenarios = std::move(longer);
  }
  return manifest.baseline.empty() ? scenarios : with_baselines(scenarios, baseline_of(manifest));
}

Location location_of(const Manifest& manifest, std::string_view key) {
  const std::vector<ParameterSpec>& own = manifest.base.kernel->parameters;
  for (const std::string_view candidate : {key, own.empty() ? key : own.front().name}) {
    if (const Axis* axis = manifest.find_axis(candidate)) return axis->location;
  }
  return {manifest.path};
}

// A plugin's kernel is made in a worker first. Gives what went wrong, if anything, by scenario.
Texts failures_in_making(const std::vector<Scenario>& scenarios) {
  if (!is_from_plugin(*scenarios.front().kernel)) return Texts(scenarios.size());
  Texts failures;
  const auto make_the_rest = [&](const Job::Send& send) {
    for (std::size_t i = failures.size(); i < scenarios.size(); ++i) {
      std::string failure;
      try {
        conflict_in(scenarios[i]);
      } catch (const InputError&) {
        failure.clear();  // it comes again in this process, and refuses the sweep
      } catch (const std::exception& error) {
        failure = error.what();
      }
      std::ranges::replace(failure, '\n', ' ');
      send(failure + '\n');
    }
  };
  const auto note = [&](std::string_view line) { failures.emplace_back(line, 0, line.size() - 1); };
  const auto ended = [&](const std::optional<Death>& death) {
    if (failures.size() < scenarios.size())
      failures.push_back(death ? death->text : "ended the process");
  };
  while (failures.size() < scenarios.size()) run_jobs({{make_the_rest, note, ended}});
  return failures;
}

// An expectation that fits nothing is a mistake, unless it is --set that took its scenarios away.
void keep_matching_expectations(Sweep& sweep, const Manifest& as_written, bool overridden,
                                bool has_other_baseline) {
  const auto written = overridden ? product_of(as_written) : std::vector<Scenario>{};
  const Baseline written_baseline = baseline_of(as_written);
  for (const ManifestBound& expectation : as_written.expectations) {
    // A bound on a barrier's cost says nothing of a layout's.
    const bool is_moot =
        expectation.minus_baseline &&
        (has_other_baseline || (sweep.baseline.key != written_baseline.key &&
                                as_written.find_axis(written_baseline.key) != nullptr));
    const auto matches_now = [&](const ScenarioRecord& record) {
      return expectation.matches(record.scenario, sweep.baseline);
    };
    const auto matched = [&](const Scenario& scenario) {
      return expectation.matches(scenario, written_baseline);
    };
    if (!is_moot && std::ranges::any_of(sweep.scenarios, matches_now)) {
      sweep.expectations.push_back(expectation);
    } else if (std::ranges::any_of(written, matched)) {
      sweep.notes.push_back(expectation.location.text() + std::string(dropped_mark));
    } else {
      std::string remedy = "make `where` name values that the sweep has";
      if (expectation.minus_baseline)
        remedy += ", and a " + written_baseline.key + " after the first";
      throw InputError(expectation.location, "this expectation matches no scenario", remedy);
    }
  }
}

void require_given_baseline(const Sweep& sweep, const Manifest& manifest,
                            const Conflict& conflict) {
  const auto is_baseline = [&](const ScenarioRecord& own) {
    return sweep.baseline.holds_for(own.scenario);
  };
  if (manifest.baseline.empty() || std::ranges::any_of(sweep.scenarios, is_baseline)) return;
  throw InputError(manifest.baseline.front().location,
                   "the baseline can't exist: " + conflict.cause, conflict.remedy);
}

void note_widening(Sweep& sweep, const Manifest& manifest) {
  const auto barrier = widening_barrier(manifest);
  if (!barrier) return;
  sweep.notes.push_back(
      fmt::format("{} layout wide-refs, since {} can't have compressed references",
                  is_among("layout", sweep.baseline.keys()) ? "all but the baseline take"
                                                            : "the whole sweep takes",
                  *barrier));
}

void note_missing_baselines(Sweep& sweep, bool is_given) {
  const Baseline& baseline = sweep.baseline;
  std::set<std::string> served;
  for (const ScenarioRecord& record : sweep.scenarios) {
    if (baseline.holds_for(record.scenario)) served.insert(baseline.group_of(record.scenario));
  }
  const auto unserved = std::ranges::count_if(sweep.scenarios, [&](const ScenarioRecord& record) {
    return !served.contains(baseline.group_of(record.scenario));
  });
  if (unserved == 0) return;
  if (is_given) {
    sweep.notes.push_back(fmt::format("no differences for {}, since the baseline is left out there",
                                      wording::counted(unserved, "scenario")));
    return;
  }
  sweep.notes.push_back(fmt::format(
      "no differences for {}, since the baseline, {}, is left out there; list another {} first",
      wording::counted(unserved, "scenario"), baseline.value, baseline.key));
}

}  // namespace

Sweep plan_sweep(const Manifest& as_written, const Texts& overrides,
                 const std::optional<std::string>& baseline, Bytes memory) {
  Manifest manifest = as_written;
  for (const std::string& assignment : overrides) manifest.set(assignment);
  if (baseline) manifest.set_baseline(*baseline);

  Sweep sweep;
  sweep.baseline = baseline_of(manifest);
  note_widening(sweep, manifest);
  std::optional<Conflict> first_conflict, baseline_conflict;
  std::map<std::string, std::size_t> left_out;
  bool any_fits = false;
  std::vector<Scenario> scenarios = product_of(manifest);
  const Texts failures = failures_in_making(scenarios);
  for (std::size_t i = 0; i < scenarios.size(); ++i) {
    Scenario& scenario = scenarios[i];
    if (!failures[i].empty()) {
      sweep.scenarios.push_back(
          {.scenario = std::move(scenario), .failures = {"making the kernel: " + failures[i]}});
      any_fits = true;
      continue;
    }
    // Before memory, so that every machine plans the same scenarios.
    if (const auto conflict = conflict_in(scenario)) {
      if (!first_conflict) first_conflict = conflict;
      if (sweep.baseline.holds_for(scenario)) baseline_conflict = conflict;
      ++left_out[conflict->cause];
      continue;
    }
    const auto shortage = memory_shortage(Blueprint(scenario).plan.memory(), memory);
    ScenarioRecord& record = sweep.scenarios.emplace_back(ScenarioRecord{std::move(scenario)});
    if (shortage) record.skips.push_back("the heap " + *shortage);
    any_fits = any_fits || !shortage;
  }
  if (!any_fits) {
    if (!sweep.scenarios.empty()) {
      throw InputError(location_of(manifest, "heap_mb"), sweep.scenarios.front().skips.front(),
                       "make it smaller, or free some memory");
    }
    const Conflict& obstacle = first_conflict.value();
    throw InputError(location_of(manifest, obstacle.key), obstacle.cause, obstacle.remedy);
  }
  for (const auto& [cause, count] : left_out)
    sweep.notes.push_back("left out " + wording::counted(count, "scenario") + ": " + cause);
  if (baseline_conflict) require_given_baseline(sweep, manifest, *baseline_conflict);
  note_missing_baselines(sweep, !manifest.baseline.empty());
  keep_matching_expectations(sweep, as_written, !overrides.empty() || baseline,
                             baseline && sweep.baseline != baseline_of(as_written));
  return sweep;
}

}  // namespace heapline
