#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "analysis/comparison.hpp"
#include "calibration/model_fit.hpp"
#include "calibration/published_score.hpp"
#include "calibration/scorecard_report.hpp"
#include "calibration/suite.hpp"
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
std::vector<PredictedTable> as_if_predicted() {
  std::vector<PredictedTable> tables;
  for (PublishedTable& table : published_tables()) {
    PredictedTable& predictions = tables.emplace_back(PredictedTable{std::move(table), {}});
    for (const auto& row : predictions.table.rows) {
      predictions.rows.push_back({row.figures, {}, {}, {}});
      for (int step = 0; step < 20; ++step) {
        predictions.rows.back().times.push_back(row.figures.at(Metric::ns) + 0.1 * (step - 10));
      }
    }
  }
  return tables;
}

TEST(PublishedScore, FitsTheHarnessAndPassesOnlyOnAllRows) {
  std::vector<PredictedTable> tables = as_if_predicted();
  const auto score = published_json(tables);
  EXPECT_EQ(score["passes"], true);
  EXPECT_EQ(score["targets"][2]["error"], 0);
  tables.back().rows.back().obstacle = "no memory";
  EXPECT_EQ(published_json(tables)["passes"], false);
}

std::vector<ScenarioResult> predictions_on(const Machine& machine) {
  std::vector<ScenarioResult> results;
  for (const char* bytes : {"16KiB", "48KiB", "96KiB", "192KiB", "384KiB", "1MiB", "2MiB"}) {
    ScenarioResult result{scenario_from_text(std::string("random-read bytes=") + bytes)};
    result.scenario.warmup = result.scenario.operations = 30'000;
    result.prediction = sim::predict(result.scenario, machine);
    compare_arms(result);
    results.push_back(result);
  }
  return results;
}

// Stand-ins for measurements: a model's own figures, each off by a share and with a spread.
std::vector<ScenarioResult> as_if_measured(std::vector<ScenarioResult> results, double off,
                                           double spread) {
  for (ScenarioResult& result : results) {
    for (Figures* figures : {&result.mutator.total, &result.mutator.sites.at("element")}) {
      for (const Metric metric : {Metric::l1d_misses, Metric::l2_misses, Metric::page_walks}) {
        const double value = figures->predicted.at(metric) * (1 + off);
        figures->measured[metric] = {
            {value, value * (1 - 2 * spread), value * (1 + 2 * spread), value * spread}, "test"};
      }
    }
  }
  return results;
}

TEST(Scorecard, PassesTheRightModelAndFailsOneWithHalfTheL2OrAQuarterOfTheTlb) {
  const Machine right = machine_from(small_machine);
  const auto measured = as_if_measured(predictions_on(right), 0.02, 0.01);
  const auto scores_of = [&](const Machine& machine) {
    return score(predictions_on(machine), measured);
  };
  const std::vector<MetricScore> scores = scores_of(right);
  EXPECT_EQ((Scorecard{"", scores, {}}.passes()), true);
  EXPECT_NEAR(scores.at(1).median_error.value(), 1 - 1 / 1.02, 1e-9);

  Machine wrong = right;
  wrong.l2->size.value = 32_KiB;
  EXPECT_FALSE(scores_of(wrong).at(1).meets_target());
  EXPECT_THAT(scores_of(wrong).at(1).worst->culprit, ::testing::StartsWith("site element"));
  wrong = right;
  wrong.stlb->entries.value = 32;
  EXPECT_EQ((Scorecard{"", scores_of(wrong), {}}.passes()), false);
}

TEST(Scorecard, PassesNoModelThatLacksPredictionsOrIsFarFromSmallCounts) {
  const Machine right = machine_from(small_machine);
  auto measured = as_if_measured(predictions_on(right), 0, 0.01);
  EXPECT_EQ((Scorecard{"", score(measured, measured), {}, {"one: no memory"}}.passes()),
            std::nullopt);
  measured.resize(2);  // these fit in the L2
  Machine wrong = right;
  wrong.l2->size.value = 16_KiB;
  EXPECT_EQ((Scorecard{"", score(predictions_on(wrong), measured), {}}.passes()), false);
}

TEST(Scorecard, JudgesNothingByANoisyMeasurement) {
  const auto predicted = predictions_on(machine_from(small_machine));
  const auto noisy = as_if_measured(predicted, 0, 0.08);
  EXPECT_EQ((Scorecard{"", score(predicted, noisy), {}}.passes()), std::nullopt);
  EXPECT_FALSE(is_steady_enough(noisy.back()));
}

}  // namespace
}  // namespace heapline
