#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "record/arm_output.hpp"
#include "report/outputs.hpp"
#include "tests/scenarios.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline {
namespace {

using ::testing::HasSubstr;

TEST(Intervals, AreStudentsWidenedByDoubt) {
  // From a t table: 3.182 at three degrees of freedom. The standard error is 0.6455.
  const Interval interval = interval_of(std::array{11.0, 12.0, 13.0, 14.0}, 0.5);
  EXPECT_DOUBLE_EQ(interval.value, 12.5);
  EXPECT_NEAR(interval.high, 12.5 + 3.182 * 0.6455 + 0.5, 0.001);
  EXPECT_NEAR(interval.low, 12.5 - 3.182 * 0.6455 - 0.5, 0.001);
  EXPECT_EQ(interval_of(std::array{0.0, 0.0, 1.0}, 0).low, 0);
}

TEST(Intervals, OfADifferenceAddInQuadrature) {
  const Interval difference = Interval{10, 7, 13} - Interval{8, 4, 12};
  EXPECT_EQ(std::tuple(difference.value, difference.low, difference.high), std::tuple(2, -3, 7));
}

TEST(Effects, GoByTheIntervalAndTheFloor) {
  EXPECT_EQ(effect_of({0.05, 0.01, 0.09}, 0.1), Effect::negligible) << "though it is not zero";
  EXPECT_EQ(effect_of({0.1, 0.01, 0.19}, 0.1), Effect::more);
  EXPECT_EQ(effect_of({-0.1, -0.19, -0.01}, 0.1), Effect::less);
  EXPECT_EQ(effect_of({0.4, -0.01, 0.8}, 0.1), Effect::unsettled);
}

TEST(Verdicts, AreAnEquivalenceTest) {
  const auto judge = [](double predicted, const Interval& measured) {
    return heapline::judge(predicted, measured, tolerance_of(measured, usual_tolerance, 0.1));
  };
  EXPECT_EQ(judge(4.2, {4, 3.9, 4.1}), Verdict::agrees);
  EXPECT_EQ(judge(4, {4, 3, 5}), Verdict::inconclusive)
      << "the prediction merely lies in the interval";
  EXPECT_EQ(judge(4.4, {4, 3.9, 4.1}), Verdict::inconclusive);
  EXPECT_EQ(judge(4.6, {4, 3.9, 4.1}), Verdict::differs);
  EXPECT_EQ(judge(0, {0.05, 0, 0.1}), Verdict::agrees) << "within the floor";
  EXPECT_EQ(judge(0, {0.46, 0.4, 0.5}), Verdict::differs);
}

// Both arms' output, made up: `predicted` L1 misses, and each sample's reading of `metric`.
struct MadeUp {
  MadeUp(const char* barrier, double predicted, const std::vector<native::Reading>& repeats,
         Metric metric = Metric::l1d_misses)
      : scenario(testing::scenario_of(read_cache_pressure_kernel, {{"barrier", barrier}})) {
    MetricValues& metrics = prediction.mutator.metrics;
    for (std::size_t each = 0; each < static_cast<std::size_t>(Metric::ns); ++each)
      metrics[static_cast<Metric>(each)] = 0;
    metrics[Metric::loads] = 6;
    metrics[metric] = predicted;
    measurement.sources = {"perf"};
    measurement.cpu_shares = {1};
    for (const native::Reading& reading : repeats) {
      measurement.samples.push_back(
          {{.ns = 5}, {{{{metric, reading}}, {{Metric::l2_misses, "no such event"}}, {}}}});
    }
  }

  Scenario scenario;
  sim::Prediction prediction;
  native::Measurement measurement;
  std::vector<Expectation> expectations;
};

Assessment assessed(const std::vector<MadeUp>& scenarios, bool requires_agreement = false) {
  heapline::Run run{{testing::plain_machine()}};
  run.provenance.measured_on = run.machines.front();
  run.provenance.baseline.value = "none";
  run.provenance.requires_agreement = requires_agreement;
  for (const MadeUp& made : scenarios) {
    ScenarioRecord& record = run.scenarios.emplace_back(ScenarioRecord{made.scenario});
    add_prediction(record, made.prediction);
    add_measurement(record, made.measurement);
    record.expectations = made.expectations;
  }
  return assess(run);
}

const std::vector<native::Reading> fours{{4}, {4}, {4}};

TEST(Assessment, GivesEachBarrierItsDifferenceAndLeavesOutWhatWasNotMeasured) {
  const auto json = results_json(assessed({{"none", 4, fours}, {"brooks", 4.5, {{6}, {6}, {6}}}}));
  const auto& brooks = json["scenarios"][1];
  EXPECT_EQ(json["scenarios"][0]["verdict"]["l1d_misses"], "agrees");
  EXPECT_FALSE(json["scenarios"][0].contains("minus_baseline"));
  EXPECT_EQ(brooks["measured"]["l1d_misses"]["source"], "perf");
  EXPECT_EQ(brooks["minus_baseline"]["predicted"]["l1d_misses"], 0.5);
  EXPECT_EQ(brooks["minus_baseline"]["measured"]["l1d_misses"]["value"], 2);
  EXPECT_EQ(brooks["minus_baseline"]["verdict"]["l1d_misses"], "differs");
  EXPECT_EQ(brooks["minus_baseline"]["effect"]["l1d_misses"], "more");
  EXPECT_FALSE(brooks["measured"].contains("l2_misses"));
  EXPECT_EQ(brooks["absent"]["measured"]["l2_misses"], "no such event");
}

TEST(Assessment, LeavesOutReadingsThatAreNoNumbers) {
  const double infinite = std::numeric_limits<double>::infinity(), none = std::nan("");
  const auto json = results_json(assessed({{"none", 4, {{4}, {none}, {4}, {4, infinite}, {4}}},
                                           {"brooks", 4, {{6}, {infinite}, {none}}}}));
  EXPECT_EQ(json["scenarios"][0]["measured"]["l1d_misses"]["value"], 4);
  EXPECT_EQ(json["scenarios"][0]["measured"]["l1d_misses"]["high"], 4);
  EXPECT_FALSE(json["scenarios"][1]["measured"].contains("l1d_misses"));
  EXPECT_EQ(json["scenarios"][1]["absent"]["measured"]["l1d_misses"], "its source read no number");
}

TEST(Assessment, JudgesNothingOnPagesThatWereNotObtained) {
  const auto on_small_pages = [](const char* barrier) {
    MadeUp made(barrier, 4, fours);
    made.scenario.parameters.set("pages", "2m");
    made.measurement.huge_page_share = 0.25;
    made.expectations = {{Bound{.metric = Metric::l1d_misses, .of_measured = true, .high = 5}}};
    return made;
  };
  const Assessment all = assessed({on_small_pages("none"), on_small_pages("brooks")});
  const AssessedScenario& brooks = all.scenarios[1];
  EXPECT_TRUE(brooks.mutator.total.verdicts.empty());
  EXPECT_THAT(brooks.notes.at(0), HasSubstr("only 25% of the heap got 2 MiB pages"));
  EXPECT_TRUE(brooks.mutator.minus_baseline.measured.empty());
  EXPECT_EQ(brooks.expectations.at(0).outcome, Outcome::skipped);
  EXPECT_EQ(results_json(all)["scenarios"][1]["native"]["got_its_pages"], false);
  EXPECT_THAT(results_text(all, {.details = true}), HasSubstr("4.00 to 4.00  wrong pages"));
}

TEST(Assessment, NotesABaselineThatHadAnotherMixOfCollections) {
  const auto notes = [](CollectionCounts base, CollectionCounts own) {
    std::vector<MadeUp> both{{"none", 4, fours}, {"g1", 4, fours}};
    both[0].prediction.collections = base;
    both[1].prediction.collections = own;
    return assessed(both).scenarios[1].notes;
  };
  EXPECT_THAT(notes({3, 0}, {2, 1}).at(0),
              HasSubstr("over 2 young and 1 full collections, and its baseline over 3 and 0"));
  EXPECT_EQ(notes({4, 2}, {2, 4}).size(), 1);
  EXPECT_TRUE(notes({4, 2}, {2, 1}).empty());
  EXPECT_TRUE(notes({40, 10}, {41, 10}).empty());
}

TEST(Table, ShowsPredictedTimeWithAVerdictThatOwesNothingToTheAccesses) {
  const auto table = [](double predicted) {
    MadeUp made("none", 4, fours);
    MetricValues& metrics = made.prediction.mutator.metrics;
    metrics[Metric::loads] = 600;
    metrics[Metric::ns] = predicted;
    metrics[Metric::instruction_ns] = 1;
    metrics[Metric::cache_ns] = predicted - 1;
    return results_text(assessed({made}), {.details = true});
  };
  using ::testing::ContainsRegex;
  EXPECT_THAT(table(5.25), ContainsRegex("\nns +5.25 +5.00 +5.00 to 5.00 +agrees"));
  EXPECT_THAT(table(7), ContainsRegex("\nns +7.00 +5.00 +5.00 to 5.00 +differs"));
  EXPECT_THAT(table(7), ContainsRegex("ns +instruction_ns +cache_ns.*\n7.00 +1.00 +6.00"));
}

TEST(Assessment, FailsIfTheChecksumsDiffer) {
  MadeUp made("none", 4, fours);
  made.measurement.checksum = Checksum{0, 1};
  EXPECT_EQ(assessed({made}).standing, Standing::failed);
}

TEST(Agreement, NeverPassesAnInconclusiveVerdict) {
  const auto gated = [](const std::vector<native::Reading>& repeats) {
    return assessed({{"none", 4, repeats}}, true).standing;
  };
  EXPECT_EQ(gated(fours), Standing::passed);
  EXPECT_EQ(gated({{3}, {4}, {5}}), Standing::not_judged);
  EXPECT_EQ(gated({{6}, {6}, {6}}), Standing::failed);
}

TEST(Table, ShowsLoadMissesWhereCountersGiveOnlyThose) {
  const std::string table =
      results_text(assessed({{"none", 4, fours, Metric::l1d_load_misses}}), {});
  EXPECT_THAT(table, ::testing::ContainsRegex("l1d_load_misses +4.00 +4.00 +4.00 to 4.00 +agrees"));
  EXPECT_THAT(table, HasSubstr("l2_misses not measured: no such event"));
}

TEST(Csv, KeepsTextAsTextAndLeavesGapsEmpty) {
  const auto rows = nlohmann::ordered_json::parse(
      R"([{"a": "=1+1", "b": {"c": -1.5}}, {"a": "x,\"y\"", "d": 2}])");
  EXPECT_EQ(csv_of_rows(rows), "a,b.c,d\n'=1+1,-1.5,\n\"x,\"\"y\"\"\",,2\n");
}

}  // namespace
}  // namespace heapline
