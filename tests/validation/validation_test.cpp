#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <set>

#include "calibration/model_fit.hpp"
#include "calibration/scorecard.hpp"
#include "calibration/suite.hpp"
#include "calibration/validation.hpp"
#include "driver/kept_run.hpp"
#include "driver/workers.hpp"
#include "hwmodel/load_machine.hpp"
#include "hwmodel/machine_toml.hpp"
#include "hwmodel/traits.hpp"
#include "sim/time/pipeline.hpp"
#include "tests/scratch_folder.hpp"
#include "workload/barriers/registry.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline {
namespace {

// Small, so that its loops are quick.
const std::string small_machine = R"(base = "haswell"
l1d = { size = "8KiB" }
l2 = { size = "64KiB" }
dtlb = { entries = 16 }
stlb = { entries = 128 }
)";

Machine machine_from(const std::string& text) {
  testing::ScratchFolder folder;
  return load_machine(folder.write("m.toml", text).string());
}

// The times are those of a model that the fit knows nothing of.
TEST(Calibration, FindsTheMachineThatGaveTheTimes) {
  const Machine reported = machine_from(small_machine + R"(l3 = { size = "2MiB" }
walks = { host_pages = "2m" })");
  const Machine truth = machine_from(small_machine + R"(l3 = { size = "512KiB", latency = 70 }
walks = { host_pages = "4k", latency = 40 }
memory = { latency_ns = 110 }
core = { ghz = 2.5, window = 120, fence = 30, fence_holds_loads = false })");
  std::vector<TimedLoop> loops = calibration_loops(reported);
  for (TimedLoop& loop : loops) {
    loop.simulate_on(truth);
    loop.time = sim::time_of(*loop.timeline, truth);
  }
  const auto [found, errors] = fit_model(reported, loops, [](std::string_view) {});
  EXPECT_EQ(found.l3->size.value, 512_KiB);
  EXPECT_EQ(found.l3->lifetime, 0);
  EXPECT_EQ(found.stlb->entries.value, 128);
  EXPECT_EQ(found.walks.host_pages, HostPages::small);
  EXPECT_FALSE(found.speeds.fence_holds_loads);
  EXPECT_NEAR(found.speeds.ghz, 2.5, 0.01);
  for (const char* speed :
       {"l2.latency", "l3.latency", "memory.latency_ns", "core.window", "core.fence"}) {
    const double wanted = std::get<double>(truth.traits.at(speed).value);
    EXPECT_NEAR(std::get<double>(found.traits.at(speed).value), wanted, 0.1 * wanted) << speed;
    EXPECT_GT(errors.at(speed), 0) << speed;
  }

  const Machine reread = machine_from(machine_toml(found, errors));
  EXPECT_EQ(reread.l3->size.value, 512_KiB);
  EXPECT_EQ(reread.traits.size(), found.traits.size());
  EXPECT_EQ(reread.prefetchers, found.prefetchers);
  EXPECT_NEAR(reread.speeds.window, found.speeds.window, 0.1);
}

TEST(Suite, HasEveryBarrierAndEveryKernelThatNeedsNoFile) {
  for (const char* profile : {"haswell", "icelake-sp", "zen4"}) {
    std::set<std::string> identities;
    std::set<std::string> barriers;
    std::set<std::string_view> kernels{"heap-dump"};
    for (const Scenario& scenario : validation_suite(load_machine(profile))) {
      EXPECT_FALSE(conflict_in(scenario));
      identities.insert(identity_of(scenario));
      barriers.insert(scenario.parameters.word("barrier"));
      kernels.insert(scenario.kernel->name);
    }
    EXPECT_GE(identities.size(), 60);
    EXPECT_EQ(barriers.size(), barrier_kinds().size());
    for (const KernelKind* kernel : kernel_kinds()) EXPECT_TRUE(kernels.contains(kernel->name));
  }
}

// Rows whose times are the published ones, with a harness of 10 steps taken off.
heapline::Run as_if_predicted(const std::vector<PublishedTable>& tables) {
  heapline::Run run = plan_published(tables).run;
  auto record = run.scenarios.begin();
  for (const PublishedTable& table : tables) {
    for (const auto& row : table.rows) {
      record->parts.mutator.total.predicted = row.figures;
      for (int step = 0; step < 20; ++step)
        record->ns_with_harness.push_back(row.figures.at(Metric::ns) + 0.1 * (step - 10));
      ++record;
    }
  }
  return run;
}

TEST(PublishedScore, FitsTheHarnessAndJudgesOnlyAllRows) {
  const std::vector<PublishedTable> tables = published_tables();
  const auto run = as_if_predicted(tables);
  const PublishedScore whole = score_published(tables, assess(run));
  EXPECT_EQ(whole.standing, Standing::passed);
  EXPECT_EQ(whole.json["targets"][2]["error"], 0);
  for (std::size_t row = 0; row < run.scenarios.size(); ++row) {
    auto partial = run;
    partial.scenarios[row] = {.scenario = run.scenarios[row].scenario, .failures = {"was killed"}};
    const PublishedScore score = score_published(tables, assess(partial));
    EXPECT_EQ(score.standing, Standing::not_judged);
    const std::string text = published_table(score.json);
    EXPECT_THAT(text,
                ::testing::ContainsRegex("^No target can be judged.*\nnot scored: .*: was killed"));
    EXPECT_THAT(text, ::testing::Not(::testing::ContainsRegex(" (met|missed)\n")));
  }
}

heapline::Run predictions_on(const Machine& machine) {
  heapline::Run run{{machine}};
  for (const char* bytes : {"16KiB", "48KiB", "96KiB", "192KiB", "384KiB", "1MiB", "2MiB"}) {
    ScenarioRecord record{scenario_from_text(std::string("random-read bytes=") + bytes)};
    record.scenario.warmup = record.scenario.operations = 30'000;
    add_checked_prediction(record, sim::predict(record.scenario, machine), machine);
    run.scenarios.push_back(record);
  }
  return run;
}

// Stand-ins for measurements: the figures of `truth`, each off by a share and with a spread.
heapline::Run as_if_measured(heapline::Run run, const heapline::Run& truth, double off,
                             double spread) {
  run.scenarios.resize(truth.scenarios.size());
  for (std::size_t i = 0; i < run.scenarios.size(); ++i) {
    Observations& part = run.scenarios[i].parts.mutator;
    for (const Metric metric : {Metric::l1d_misses, Metric::l2_misses, Metric::page_walks}) {
      const double value = truth.scenarios[i].parts.mutator.total.predicted.at(metric) * (1 + off);
      const Observation seen{
          .source = "test",
          .summary = {value, value * (1 - 2 * spread), value * (1 + 2 * spread), value * spread}};
      part.total.add(metric, seen);
      part.sites.at("element").add(metric, seen);
    }
  }
  return run;
}

TEST(Scorecard, PassesTheRightModelAndFailsOneWithHalfTheL2OrAQuarterOfTheTlb) {
  const Machine right = machine_from(small_machine);
  const auto truth = predictions_on(right);
  const auto card_of = [&](const Machine& machine) {
    return scorecard_of(assess(as_if_measured(predictions_on(machine), truth, 0.02, 0.01)));
  };
  const Scorecard card = card_of(right);
  EXPECT_EQ(card.standing, Standing::passed);
  EXPECT_NEAR(card.scores.at(1).median_error.value(), 1 - 1 / 1.02, 1e-9);

  Machine wrong = right;
  wrong.l2->size.value = 32_KiB;
  const MetricScore l2 = card_of(wrong).scores.at(1);
  EXPECT_FALSE(l2.meets_target());
  EXPECT_THAT(l2.worst->culprit, ::testing::StartsWith("site element"));
  wrong = right;
  wrong.stlb->entries.value = 32;
  EXPECT_EQ(card_of(wrong).standing, Standing::failed);
}

TEST(Scorecard, PassesNothingThatItDidNotScoreInFull) {
  const auto truth = predictions_on(machine_from(small_machine));
  const std::vector<void (*)(ScenarioRecord&)> mishaps{
      [](ScenarioRecord& own) { own.failures = {"native arm: was killed"}; },
      [](ScenarioRecord& own) { own.skips = {"sim arm: out of memory"}; },
      [](ScenarioRecord& own) { own.executed.emplace().got_its_pages = false; },
      [](ScenarioRecord& own) { own.parts.mutator.total.measured.clear(); },
      [](ScenarioRecord& own) { own.parts.mutator.total.add(Metric::l1i_misses, {"test"}); }};
  for (const auto mishap : mishaps) {
    auto run = as_if_measured(truth, truth, 0, 0.01);
    mishap(run.scenarios.front());
    EXPECT_EQ(scorecard_of(assess(run)).standing, Standing::not_judged);
  }
}

TEST(Scorecard, FailsAModelThatIsFarFromSmallCounts) {
  Machine machine = machine_from(small_machine);
  auto truth = predictions_on(machine);
  truth.scenarios.resize(2);  // these fit in the L2
  machine.l2->size.value = 16_KiB;
  EXPECT_EQ(scorecard_of(assess(as_if_measured(predictions_on(machine), truth, 0, 0.01))).standing,
            Standing::failed);
}

TEST(Scorecard, JudgesNothingByANoisyMeasurement) {
  const auto truth = predictions_on(machine_from(small_machine));
  const auto noisy = as_if_measured(truth, truth, 0, 0.08);
  EXPECT_EQ(scorecard_of(assess(noisy)).standing, Standing::not_judged);
  EXPECT_FALSE(is_steady_enough(noisy.scenarios.back()));
}

#ifdef __x86_64__
// The suite takes minutes, so this has its stages and one small scenario.
TEST(Validation, ResumesFromItsLastSimulationsWithoutMeasuringAgain) {
  const testing::ScratchFolder scratch;
  RunOptions options;
  options.out = scratch.path();
  Validation plan = plan_validation(machine_from(small_machine), options);
  plan.run.scenarios = {{scenario_from_text("random-read bytes=4096")}};
  Stages interrupted = plan.stages;
  interrupted.back().simulate = [](auto&...) {
    kill(getppid(), SIGTERM);
    pause();
  };
  EXPECT_THROW(run_and_keep(plan.run, interrupted, options, [](const Assessment&) {}), Interrupted);

  for (Stage& stage : plan.stages) {
    if (stage.measure)
      stage.measure = [](auto&...) -> Stage::Amendment {
        throw std::logic_error("measured again");
      };
  }
  ScenarioRecord record{};
  run_and_keep(plan.run, plan.stages, options,
               [&](const Assessment& all) { record = all.run->scenarios.at(0); });
  EXPECT_THAT(record.failures, ::testing::IsEmpty());
  EXPECT_TRUE(record.executed.has_value());
  EXPECT_EQ(record.plain_lru.at(Metric::loads), 1);
}
#endif

}  // namespace
}  // namespace heapline
