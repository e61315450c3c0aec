#include "driver/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "analysis/wording.hpp"
#include "driver/plugins.hpp"
#include "driver/workers.hpp"
#include "hwmodel/host_memory.hpp"

namespace heapline {
namespace {

std::string first_barrier_of(const Manifest& manifest) {
  const Axis* barriers = manifest.find_axis("barrier");
  return barriers != nullptr ? to_text(barriers->values.front())
                             : manifest.base.parameters.word("barrier");
}

Baseline baseline_of(const Manifest& manifest) {
  const auto swept = [&](std::string_view key) {
    return manifest.find_axis(key) != nullptr && manifest.find_axis(key)->values.size() > 1;
  };
  if (swept("barrier") || !swept("layout")) return {"barrier", first_barrier_of(manifest)};
  return {"layout", to_text(manifest.find_axis("layout")->values.front())};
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
      for (const ParameterValue& value : axis.values) {
        longer.emplace_back(scenario).parameters.set(axis.key, value);
      }
    }
    scenarios = std::move(longer);
  }
  return scenarios;
}

Location location_of(const Manifest& manifest, std::string_view key) {
  const std::vector<ParameterSpec>& own = manifest.base.kernel->parameters;
  for (const std::string_view candidate : {key, own.empty() ? key : own.front().name}) {
    if (const Axis* axis = manifest.find_axis(candidate)) return axis->location;
  }
  return {manifest.path};
}

std::optional<Conflict> shortage_in(const Scenario& scenario, Bytes memory) {
  const auto shortage = memory_shortage(Blueprint(scenario).plan.memory(), memory);
  if (!shortage) return std::nullopt;
  return Conflict{"heap_mb", "the heap " + *shortage, "make it smaller, or free some memory"};
}

// A plugin's kernel is made in a worker first. Gives the failure, by scenario, where that went
// wrong.
std::map<std::size_t, std::string> failures_in_making(const std::vector<Scenario>& scenarios) {
  std::map<std::size_t, std::string> failures;
  if (!is_from_plugin(*scenarios.front().kernel)) return failures;
  for (std::size_t next = 0; next < scenarios.size();) {
    const auto make_the_rest = [&](const Job::Send& send) {
      for (std::size_t i = next; i < scenarios.size(); ++i) {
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
    const auto note = [&](std::string_view failure) {
      if (!failure.empty()) failures[next] = fmt::format("making the kernel: {}", failure);
      ++next;
    };
    run_jobs({{.work = make_the_rest,
               .receive = [&](std::string_view line) { note(line.substr(0, line.size() - 1)); },
               .ended =
                   [&](const std::optional<Death>& death) {
                     if (next < scenarios.size()) note(death ? death->text : "ended the process");
                   }}});
  }
  return failures;
}

// An expectation that fits nothing is a mistake, unless it is --set that took its scenarios away.
void keep_matching_expectations(Sweep& sweep, const Manifest& as_written, bool overridden) {
  const std::vector<Scenario> written =
      overridden ? product_of(as_written) : std::vector<Scenario>{};
  const Baseline written_baseline = baseline_of(as_written);
  for (const ManifestBound& expectation : as_written.expectations) {
    const auto matches_now = [&](const ScenarioRecord& record) {
      // A bound on a barrier's cost says nothing of a layout's.
      if (expectation.minus_baseline && sweep.baseline.key != written_baseline.key &&
          as_written.find_axis(written_baseline.key) != nullptr) {
        return false;
      }
      return expectation.matches(record.scenario, sweep.baseline);
    };
    const auto matched = [&](const Scenario& scenario) {
      return expectation.matches(scenario, written_baseline);
    };
    if (std::ranges::any_of(sweep.scenarios, matches_now)) {
      sweep.expectations.push_back(expectation);
    } else if (std::ranges::any_of(written, matched)) {
      sweep.notes.push_back(expectation.location.text() +
                            ": not checked, since --set leaves it no scenario");
    } else {
      throw InputError(expectation.location, "this expectation matches no scenario",
                       expectation.minus_baseline
                           ? "make `where` name values that the sweep has, and a " +
                                 written_baseline.key + " after the first"
                           : "make `where` name values that the sweep has");
    }
  }
}

void note_missing_baselines(Sweep& sweep) {
  const Baseline& baseline = sweep.baseline;
  std::set<std::string> served;
  for (const ScenarioRecord& record : sweep.scenarios) {
    if (baseline.holds_for(record.scenario)) served.insert(baseline.group_of(record.scenario));
  }
  const auto unserved = std::ranges::count_if(sweep.scenarios, [&](const ScenarioRecord& record) {
    return !served.contains(baseline.group_of(record.scenario));
  });
  if (unserved == 0) return;
  sweep.notes.push_back(fmt::format(
      "no differences for {}, since the baseline, {}, is left out there; list another {} first",
      wording::counted(unserved, "scenario"), baseline.value, baseline.key));
}

}  // namespace

Sweep plan_sweep(const Manifest& as_written, const std::vector<std::string>& overrides,
                 Bytes memory) {
  Manifest manifest = as_written;
  for (const std::string& assignment : overrides) manifest.set(assignment);

  Sweep sweep;
  sweep.baseline = baseline_of(manifest);
  if (const auto barrier = widening_barrier(manifest)) {
    sweep.notes.push_back(fmt::format(
        "the whole sweep takes layout wide-refs, since {} can't have compressed references",
        *barrier));
  }
  std::optional<Conflict> first_conflict, first_shortage;
  std::map<std::string, std::size_t> left_out;
  bool any_fits = false;
  std::vector<Scenario> scenarios = product_of(manifest);
  const std::map<std::size_t, std::string> failures = failures_in_making(scenarios);
  for (std::size_t i = 0; i < scenarios.size(); ++i) {
    Scenario& scenario = scenarios[i];
    if (failures.contains(i)) {
      sweep.scenarios.push_back({.scenario = std::move(scenario), .failures = {failures.at(i)}});
      any_fits = true;
      continue;
    }
    // Before memory, so that every machine plans the same scenarios.
    if (const auto conflict = conflict_in(scenario)) {
      if (!first_conflict) first_conflict = conflict;
      ++left_out[conflict->cause];
      continue;
    }
    const auto shortage = shortage_in(scenario, memory);
    if (!first_shortage) first_shortage = shortage;
    any_fits = any_fits || !shortage;
    ScenarioRecord& record = sweep.scenarios.emplace_back(ScenarioRecord{std::move(scenario)});
    if (shortage) record.skips.push_back(shortage->cause);
  }
  if (!any_fits) {
    const Conflict& obstacle = first_shortage ? *first_shortage : first_conflict.value();
    throw InputError(location_of(manifest, obstacle.key), obstacle.cause, obstacle.remedy);
  }
  for (const auto& [cause, count] : left_out) {
    sweep.notes.push_back(
        fmt::format("left out {}: {}", wording::counted(count, "scenario"), cause));
  }
  note_missing_baselines(sweep);
  keep_matching_expectations(sweep, as_written, !overrides.empty());
  return sweep;
}

}  // namespace heapline
