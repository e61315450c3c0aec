#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "analysis/agreement.hpp"
#include "analysis/comparison.hpp"
#include "analysis/differences.hpp"
#include "analysis/expectation.hpp"
#include "analysis/results_json.hpp"
#include "analysis/results_table.hpp"
#include "record/result_folder.hpp"
#include "report/json_text.hpp"
#include "support/toml_table.hpp"
#include "tests/refusal.hpp"
#include "tests/scenarios.hpp"
#include "tests/scratch_folder.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline {
namespace {

using ::testing::HasSubstr;

TEST(Intervals, AreStudentsWidenedByDoubt) {
  // From a t table: 3.182 at three degrees of freedom. The standard error is 0.6455.
  const Interval interval = interval_of({{11, 0.5}, {12, 0.5}, {13, 0.5}, {14, 0.5}});
  EXPECT_DOUBLE_EQ(interval.value, 12.5);
  EXPECT_NEAR(interval.high, 12.5 + 3.182 * 0.6455 + 0.5, 0.001);
  EXPECT_NEAR(interval.low, 12.5 - 3.182 * 0.6455 - 0.5, 0.001);
  EXPECT_EQ(interval_of({{0}, {0}, {1}}).low, 0);
}

TEST(Intervals, OfADifferenceAddInQuadrature) {
  const Interval difference = Interval{10, 7, 13} - Interval{8, 4, 12};
  EXPECT_EQ(std::tuple(difference.value, difference.low, difference.high), std::tuple(2, -3, 7));
}

TEST(Verdicts, AreAnEquivalenceTest) {
  EXPECT_EQ(judge(4.2, {4, 3.9, 4.1}, 6), Verdict::agrees);
  EXPECT_EQ(judge(4, {4, 3, 5}, 6), Verdict::inconclusive)
      << "the prediction merely lies in the interval";
  EXPECT_EQ(judge(4.4, {4, 3.9, 4.1}, 6), Verdict::inconclusive);
  EXPECT_EQ(judge(4.6, {4, 3.9, 4.1}, 6), Verdict::differs);
  EXPECT_EQ(judge(0, {0.05, 0, 0.1}, 6), Verdict::agrees) << "within 2% of the accesses";
  EXPECT_EQ(judge(0, {0.05, 0.04, 0.1}, 1), Verdict::differs);
}

// Both arms' output, made up: `predicted` L1 misses, and each repeat's reading of `metric`.
ScenarioResult made_up(const char* barrier, double predicted,
                       const std::vector<native::Reading>& repeats,
                       Metric metric = Metric::l1d_misses) {
  ScenarioResult result{testing::scenario_of(read_cache_pressure_kernel, {{"barrier", barrier}})};
  MetricValues& metrics = result.prediction.emplace().mutator.metrics;
  for (std::size_t each = 0; each < static_cast<std::size_t>(Metric::ns); ++each)
    metrics[static_cast<Metric>(each)] = 0;
  metrics[Metric::loads] = 6;
  metrics[metric] = predicted;
  native::Measurement& measurement = result.measurement.emplace();
  measurement.counted.push_back({"perf", {}});
  for (const native::Reading& reading : repeats) {
    measurement.counted[0].repeats.push_back(
        {{{metric, reading}}, {{Metric::l2_misses, "no such event"}}, {}});
    measurement.timings.push_back({.ns = 5, .cpu_share = 1});
  }
  return result;
}

ScenarioResult compared(ScenarioResult result) {
  compare_arms(result);
  return result;
}

Results results_of(std::vector<ScenarioResult> scenarios) {
  Results results{testing::plain_machine(), {}, {}, std::move(scenarios)};
  results.provenance.measured_on = results.machine;
  subtract_baselines(results.scenarios, {.value = "none"});
  return results;
}

TEST(Comparison, GivesEachBarrierItsDifferenceAndLeavesOutWhatWasNotMeasured) {
  const auto json = to_json(results_of({compared(made_up("none", 4, {{4}, {4}, {4}})),
                                        compared(made_up("brooks", 4.5, {{6}, {6}, {6}}))}));
  const auto& brooks = json["scenarios"][1];
  EXPECT_EQ(json["scenarios"][0]["verdict"]["l1d_misses"], "agrees");
  EXPECT_FALSE(json["scenarios"][0].contains("minus_baseline"));
  EXPECT_EQ(brooks["measured"]["l1d_misses"]["source"], "perf");
  EXPECT_EQ(brooks["minus_baseline"]["predicted"]["l1d_misses"], 0.5);
  EXPECT_EQ(brooks["minus_baseline"]["measured"]["l1d_misses"]["value"], 2);
  EXPECT_EQ(brooks["minus_baseline"]["verdict"]["l1d_misses"], "differs");
  EXPECT_FALSE(brooks["measured"].contains("l2_misses"));
  EXPECT_EQ(brooks["absent"]["measured"]["l2_misses"], "no such event");
}

TEST(Comparison, SetsDisturbedRepeatsAsideOnlyIfEnoughRemain) {
  const auto measured = [](const std::vector<native::Reading>& repeats) {
    return compared(made_up("none", 4, repeats))
        .mutator.total.measured.at(Metric::l1d_misses)
        .value;
  };
  EXPECT_EQ(measured({{4}, {4}, {4}, {8, 0, true}}), 4);
  EXPECT_EQ(measured({{4}, {4}, {8, 0, true}, {8, 0, true}}), 6);
}

TEST(Comparison, GivesNoVerdictOnPagesThatWereNotObtained) {
  ScenarioResult result = made_up("none", 4, {{4}, {4}, {4}});
  result.scenario.parameters.set("pages", "2m");
  result.measurement->huge_page_share = 0.25;
  compare_arms(result);
  EXPECT_TRUE(result.mutator.total.verdicts.empty());
  EXPECT_THAT(result.notes.at(0), HasSubstr("only 25% of the heap got 2 MiB pages"));
}

TEST(Comparison, TakesNoDifferenceAndChecksNoBoundOnPagesThatWereNotObtained) {
  const auto on_small_pages = [](const char* barrier) {
    ScenarioResult result = made_up(barrier, 4, {{4}, {4}, {4}});
    result.scenario.parameters.set("pages", "2m");
    result.measurement->huge_page_share = 0;
    return compared(result);
  };
  const Results results = results_of({on_small_pages("none"), on_small_pages("brooks")});
  EXPECT_TRUE(results.scenarios[1].minus_baseline.measured.empty());
  Expectation bound;
  bound.metric = Metric::l1d_misses;
  bound.of_measured = true;
  bound.high = 5;
  EXPECT_EQ(bound.check(results.scenarios[1], results).outcome,
            CheckedExpectation::Outcome::skipped);
  EXPECT_EQ(to_json(results)["scenarios"][1]["native"]["got_its_pages"], false);
  EXPECT_THAT(results_table(results, false), HasSubstr("4.00 to 4.00  wrong pages"));
}

TEST(Comparison, NotesABaselineThatHadAnotherMixOfCollections) {
  const auto notes = [](CollectionCounts base, CollectionCounts own) {
    std::vector both{made_up("none", 4, {{4}, {4}, {4}}), made_up("g1", 4, {{4}, {4}, {4}})};
    both[0].prediction->collections = base;
    both[1].prediction->collections = own;
    return results_of(both).scenarios[1].notes;
  };
  EXPECT_THAT(notes({3, 0}, {2, 1}).at(0),
              HasSubstr("over 2 young and 1 full collections, and its baseline over 3 and 0"));
  EXPECT_EQ(notes({4, 2}, {2, 4}).size(), 1);
  EXPECT_TRUE(notes({4, 2}, {2, 1}).empty());
  EXPECT_TRUE(notes({40, 10}, {41, 10}).empty());
}

TEST(Table, ShowsPredictedTimeWithAVerdictThatOwesNothingToTheAccesses) {
  const auto table = [](double predicted) {
    ScenarioResult result = made_up("none", 4, {{4}, {4}, {4}});
    MetricValues& metrics = result.prediction->mutator.metrics;
    metrics[Metric::loads] = 600;
    metrics[Metric::ns] = predicted;
    metrics[Metric::instruction_ns] = 1;
    metrics[Metric::cache_ns] = predicted - 1;
    return results_table(results_of({compared(result)}), false);
  };
  using ::testing::ContainsRegex;
  EXPECT_THAT(table(5.25), ContainsRegex("\nns +5.25 +5.00 +5.00 to 5.00 +agrees"));
  EXPECT_THAT(table(7), ContainsRegex("\nns +7.00 +5.00 +5.00 to 5.00 +differs"));
  EXPECT_THAT(table(7), ContainsRegex("ns +instruction_ns +cache_ns\n7.00 +1.00 +6.00"));
}

TEST(Comparison, FailsIfTheChecksumsDiffer) {
  ScenarioResult result = made_up("none", 4, {{4}, {4}, {4}});
  result.measurement->checksum = Checksum{0, 1};
  EXPECT_TRUE(compared(result).failed());
}

TEST(Agreement, NeverPassesAnInconclusiveVerdict) {
  const auto gated = [](const std::vector<native::Reading>& repeats) {
    ScenarioResult result = compared(made_up("none", 4, repeats));
    require_agreement(result);
    return std::pair{result.failed(), !result.skips.empty()};
  };
  EXPECT_EQ(gated({{4}, {4}, {4}}), std::pair(false, false));
  EXPECT_EQ(gated({{3}, {4}, {5}}), std::pair(false, true));
  EXPECT_EQ(gated({{6}, {6}, {6}}), std::pair(true, false));
}

TEST(Table, ShowsLoadMissesWhereCountersGiveOnlyThose) {
  const std::string table = results_table(
      results_of({compared(made_up("none", 4, {{4}, {4}, {4}}, Metric::l1d_load_misses))}), false);
  EXPECT_THAT(table, ::testing::ContainsRegex("l1d_load_misses +4.00 +4.00 +4.00 to 4.00 +agrees"));
  EXPECT_THAT(table, HasSubstr("l2_misses not measured: no such event"));
}

TEST(Csv, KeepsTextAsTextAndLeavesGapsEmpty) {
  const auto rows = nlohmann::ordered_json::parse(
      R"([{"a": "=1+1", "b": {"c": -1.5}}, {"a": "x,\"y\"", "d": 2}])");
  EXPECT_EQ(csv_of_rows(rows), "a,b.c,d\n'=1+1,-1.5,\n\"x,\"\"y\"\"\",,2\n");
}

TEST(ResultFolders, NeverLoseAnEarlierRun) {
  const testing::ScratchFolder scratch;
  const ResultFolder first(scratch.path(), false);
  const ResultFolder racing(scratch.path(), false);
  EXPECT_EQ(first.store("one").filename(), "results.json");
  EXPECT_EQ(racing.store("two").filename(), "results-2.json");
  EXPECT_THAT(testing::refusal([&] { ResultFolder(scratch.path(), false); }), HasSubstr("--force"));
  EXPECT_EQ(read_text_file(scratch.path() / "results.json", 1_KiB), "one");
  EXPECT_EQ(read_text_file(ResultFolder(scratch.path(), true).store("three"), 1_KiB), "three");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 2)
      << "no draft is left";

  const auto fresh = [&] {
    return ResultFolder::fresh(scratch.path(), "run").store("").parent_path().filename();
  };
  EXPECT_EQ(fresh(), "run");
  EXPECT_EQ(fresh(), "run-2");
}

}  // namespace
}  // namespace heapline
