#include "driver/arms.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include "driver/measuring.hpp"
#include "native/bench.hpp"

namespace heapline {
namespace {

Words known_words(const Texts& given, const Words& known, std::string_view kind, const char* flag) {
  Words words;
  for (const std::string& word : given) {
    const std::string_view right = known[index_of_word(word, known, kind, {flag})];
    if (!is_among(right, words)) words.push_back(right);
  }
  return words;
}

// Gives why these sources are used.
std::string open_sources(native::Bench& bench, const Words& names) {
  if (names.front() == "auto") return bench.open_best();
  for (const std::string_view name : names) {
    try {
      bench.open(name);
    } catch (const Unavailable& refusal) {
      throw Unavailable(fmt::format("--counters {}: {}", name, refusal.cause()), refusal.remedy());
    }
  }
  return "as asked";
}

}  // namespace

std::function<void(ScenarioRecord&, const Trouble&)> blame_on(std::string_view arm) {
  return [arm](ScenarioRecord& record, const Trouble& trouble) {
    (trouble.is_fault ? record.failures : record.skips)
        .push_back(fmt::format("{} arm: {}", arm, trouble.cause));
  };
}

Arms::Arms(const RunOptions& options) : budget_(options.budget) {
  const Words arms = known_words(options.arms, {"sim", "native"}, "arm", "--arms");
  Words choices = native::source_names();
  choices.emplace_back("auto");
  const Words sources = known_words(options.counters, choices, "counter source", "--counters");
  if (sources.size() > 1 && is_among("auto", sources)) {
    throw InputError({"--counters"}, "auto can't be listed with others",
                     "give auto, or the sources' names");
  }
  simulates_ = is_among("sim", arms);
  if (!is_among("native", arms)) {
    counters_unused_ = sources.front() != "auto";
    return;
  }
  std::optional<native::Bench> bench;
  try {
    bench.emplace(options.cpu);
  } catch (const Unavailable& obstacle) {
    if (!simulates_ || sources.front() != "auto") throw;
    why_not_native_ = obstacle.cause();
    return;
  }
  source_choice_ = open_sources(*bench, sources);
  host_ = bench->host();
  for (const native::OpenSource& open : bench->sources()) sources_.push_back(open.name);
}

void Arms::describe(Run& run) const {
  Provenance& provenance = run.provenance;
  if (simulates_) provenance.arms.emplace_back("sim");
  if (why_not_native_) run.notes.push_back("nothing is measured: " + *why_not_native_);
  if (counters_unused_) {
    run.notes.emplace_back(
        "--counters has no effect, since nothing is measured; add native to --arms");
  }
  if (!host_) return;
  provenance.arms.emplace_back("native");
  provenance.measured_on = host_;
  provenance.budget = budget_;
  provenance.source_choice = source_choice_;
  provenance.sources = sources_;
  utsname system{};
  uname(&system);
  provenance.operating_system = fmt::format("{} {}", system.sysname, system.release);
  run.notes.push_back("counters: " + source_choice_);
  if (simulates_ && run.machines.size() > 1) {
    run.notes.emplace_back("verdicts hold each model against this machine");
  } else if (simulates_ && !is_among(run.machines.at(0).name, {"host", calibrated_name})) {
    run.notes.push_back(
        fmt::format("verdicts hold the model of {} against this machine", run.machines.at(0).name));
  }
}

Stages Arms::stages(const Run& run, const Enough& enough, const Predictor& predict) const {
  Stages stages;
  if (simulates_) stages = predicting_stages(companions_, predict);
  if (host_) {
    stages.insert(run.is_calibrated() ? stages.begin() : stages.end(),
                  measuring_stage({host_->cpu, sources_, budget_, companions_, enough}));
  }
  return stages;
}

}  // namespace heapline
