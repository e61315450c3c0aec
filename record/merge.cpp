#include "record/stored_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "hwmodel/machine_json.hpp"

namespace heapline {
namespace {

constexpr std::size_t most_shards_named = 50;

// What runs must share to be merged, each under the words for a run that doesn't.
using Traits = std::vector<std::pair<std::string_view, std::string>>;

Traits traits_of(const Run& run, bool must_be_one_sweep) {
  const Provenance& provenance = run.provenance;
  std::string manifest = provenance.manifest_text;
  std::erase(manifest, '\r');
  std::string models;
  for (const Machine& model : run.machines) models += likeness_of(model);
  std::set<std::string> plugins;
  for (const LoadedPlugin& plugin : provenance.plugins) plugins.insert(plugin.digest);
  std::set<std::string> keys;
  if (!must_be_one_sweep && !run.scenarios.empty()) {
    for (const auto& entry : run.scenarios.front().scenario.parameters) keys.insert(entry.first);
  }
  const auto joined = [](const auto& texts) { return fmt::format("{};", fmt::join(texts, ",")); };
  const auto length = [](std::optional<Operations> set) {
    return set ? fmt::format("{};", *set) : ";";
  };
  return {{"is from another report", provenance.imported_from},
          {"is from another manifest", manifest},
          {"is from another release of heapline", provenance.version},
          {"has another seed", fmt::to_string(provenance.seed)},
          {"has another warmup or other operations",
           length(provenance.warmup) + length(provenance.operations)},
          {"was run with other --arms or --counters",
           joined(provenance.arms) + joined(provenance.sources)},
          {"has another machine model", models},
          {"was measured on another kind of machine",
           provenance.measured_on ? likeness_of(*provenance.measured_on) : ""},
          {"was run with other plugins", joined(plugins)},
          {"is from another sweep of the manifest", must_be_one_sweep ? provenance.sweep_id : ""},
          {"has another baseline", provenance.baseline.key + provenance.baseline.value},
          {"sets other keys", joined(keys)}};
}

void refuse_foreign_runs(const std::vector<StoredRun>& runs) {
  const bool any_is_partial = std::ranges::any_of(
      runs, [](const StoredRun& stored) { return stored.run.positions.has_value(); });
  std::vector<Traits> traits;
  std::map<Traits, std::size_t> kin;
  for (const StoredRun& stored : runs)
    ++kin[traits.emplace_back(traits_of(stored.run, any_is_partial))];
  const auto usual = std::ranges::max_element(traits, {}, [&](const Traits& t) { return kin[t]; });
  Texts foreign;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto odd = std::ranges::mismatch(traits[i], *usual).in1;
    if (odd != traits[i].end())
      foreign.push_back(fmt::format("{} {}", runs[i].path.string(), odd->first));
  }
  if (foreign.empty()) return;
  throw InputError(
      {fmt::format("can't be merged with {}", runs[usual - traits.begin()].path.string())},
      fmt::to_string(fmt::join(foreign, "; ")),
      "report each by itself, or set two side by side with `heapline compare`");
}

std::string name_of(const StoredRun& stored) {
  const auto& shard = stored.run.provenance.shard;
  return shard ? fmt::format("{} (shard {})", stored.path.string(), shard->text())
               : stored.path.string();
}

Texts missing_shards(const std::vector<StoredRun>& runs) {
  std::set<std::size_t> counts;
  std::set<std::size_t> present;
  for (const StoredRun& stored : runs) {
    const Shard shard = stored.run.provenance.shard.value_or(Shard{});
    counts.insert(shard.count);
    present.insert(shard.number);
  }
  if (counts.size() > 1)
    return {fmt::format("the sweep was split {} ways", fmt::join(counts, " and "))};
  Texts missing;
  for (Shard shard{1, *counts.begin()}; shard.number <= shard.count; ++shard.number) {
    if (present.contains(shard.number)) continue;
    if (missing.size() == most_shards_named) {
      missing.emplace_back("so are more shards");
      break;
    }
    missing.push_back(fmt::format("shard {} is missing", shard.text()));
  }
  return missing;
}

class Merger {
 public:
  explicit Merger(std::vector<StoredRun> runs) : runs_(std::move(runs)) {
    const auto sweep_of = [](const StoredRun& stored) { return stored.run.provenance.sweep_id; };
    one_sweep_ = !sweep_of(runs_.front()).empty() &&
                 std::ranges::count(runs_, sweep_of(runs_.front()), sweep_of) == std::ssize(runs_);
    std::ranges::stable_partition(runs_, &StoredRun::finished);
    for (StoredRun& stored : runs_) take_from(stored);
  }

  Run merged() && {
    Run whole{runs_.front().run.machines, runs_.front().run.provenance, notes_,
              std::vector<std::size_t>()};
    for (const auto& [position, source] : chosen_) {
      whole.scenarios.push_back(std::move(source.stored->run.scenarios[source.index]));
      whole.positions->push_back(position);
    }
    Provenance& provenance = whole.provenance;
    if (one_sweep_ && chosen_.size() < provenance.sweep_size) {
      std::ranges::copy(missing_shards(runs_), std::back_inserter(problems_));
      problems_.push_back(fmt::format("these are only {} of the sweep's {} scenarios",
                                      chosen_.size(), provenance.sweep_size));
    } else {
      whole.positions.reset();
      provenance.sweep_size = chosen_.size();
    }
    for (const std::string& problem : problems_)
      whole.notes.push_back(std::string(merge_problem_mark) + problem);
    provenance.shard.reset();
    provenance.run_id.clear();
    if (!one_sweep_) provenance.sweep_id.clear();
    provenance.merged.clear();
    for (const auto& [path, run, finished] : runs_) {
      const Provenance& own = run.provenance;
      provenance.requires_agreement = provenance.requires_agreement || own.requires_agreement;
      std::ranges::copy(own.merged, std::back_inserter(provenance.merged));
      if (!own.merged.empty()) continue;
      provenance.merged.push_back(
          {path, own.started, own.overrides, own.shard ? own.shard->text() : ""});
    }
    return whole;
  }

 private:
  struct Source {
    StoredRun* stored;
    std::size_t index;
  };

  std::size_t position_of(const Run& run, std::size_t index) {
    if (one_sweep_) return run.positions ? (*run.positions)[index] : index;
    return positions_.emplace(identity_of(run.scenarios[index].scenario), positions_.size())
        .first->second;
  }

  void take_from(StoredRun& stored) {
    for (const std::string& note : stored.run.notes) {
      if (!note.starts_with(merge_problem_mark) && std::ranges::count(notes_, note) == 0)
        notes_.push_back(note);
    }
    if (!stored.finished) {
      problems_.push_back(name_of(stored) + " is unfinished; its own command carries it on");
    }
    std::map<const StoredRun*, std::size_t> doubled;
    for (std::size_t i = 0; i < stored.run.scenarios.size(); ++i) {
      const auto [place, is_new] = chosen_.emplace(position_of(stored.run, i), Source{&stored, i});
      if (!is_new) ++doubled[place->second.stored];
    }
    for (const auto& [earlier, count] : doubled) {
      // Runs with different --set often share some scenarios, and that is no fault.
      (one_sweep_ ? problems_ : notes_)
          .push_back(fmt::format("doubled: {} repeats {} scenario{} of {}, whose figures are shown",
                                 name_of(stored), count, count == 1 ? "" : "s", name_of(*earlier)));
    }
  }

  std::vector<StoredRun> runs_;
  bool one_sweep_;
  std::map<std::size_t, Source> chosen_;          // by position
  std::map<std::string, std::size_t> positions_;  // where the runs have no sweep in common
  Texts notes_, problems_;
};

}  // namespace

Run merge_runs(std::vector<StoredRun> runs) {
  if (runs.size() == 1 && !runs.front().run.positions) return std::move(runs.front().run);
  refuse_foreign_runs(runs);
  return Merger(std::move(runs)).merged();
}

}  // namespace heapline
