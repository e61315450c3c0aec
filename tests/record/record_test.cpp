#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "driver/run_plan.hpp"
#include "record/result_folder.hpp"
#include "record/stored_run.hpp"
#include "report/outputs.hpp"
#include "report/page.hpp"
#include "support/toml_table.hpp"
#include "tests/record/random_run.hpp"
#include "tests/refusal.hpp"
#include "tests/scratch_folder.hpp"

namespace heapline::testing {
namespace {

constexpr std::uint64_t seeds = 300;

TEST(Codec, GivesBackAnyRun) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const auto run = RandomRuns(seed).run();
    Json document = heading_json(run);
    Json& scenarios = document["scenarios"] = Json::array();
    for (const ScenarioRecord& record : run.scenarios) scenarios.push_back(to_json(record));
    ASSERT_TRUE(parse_run(json_text(document), "file") == run) << "seed " << seed;
  }
}

TEST(Codec, GivesBackAnyRunFromUnderItsAssessment) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const auto run = RandomRuns(seed).run();
    ASSERT_TRUE(parse_run(json_text(results_json(assess(run))), "file") == run) << "seed " << seed;
  }
}

TEST(Outputs, DrawAnyRunAndOpenWithItsFindings) {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const Assessment all = assess(RandomRuns(seed).run());
    const std::string start = all.findings.at(0).substr(0, 4);
    EXPECT_THAT(results_text(all, {.width = 40, .details = true, .sites = true}),
                ::testing::StartsWith(start));
    EXPECT_THAT(results_text(all, {.is_markdown = true}), ::testing::StartsWith(start));
    EXPECT_TRUE(is_page(page_of(all)));
  }
}

TEST(Journal, GivesBackWhatWasAddedUnlessItIsToBeTriedAgain) {
  for (std::uint64_t seed = 0; seed < seeds / 10; ++seed) {
    const ScratchFolder scratch;
    const auto done = RandomRuns(seed).run();
    auto planned = done;
    for (ScenarioRecord& record : planned.scenarios) record = {record.scenario};
    planned.provenance.run_id = "one";
    auto expected = planned;
    {
      Journal journal(scratch.path(), planned);
      for (std::size_t i = 0; i < done.scenarios.size(); ++i) {
        ScenarioRecord record = done.scenarios[i];
        if (i % 2 == 0) record.skips = record.failures = {};
        ASSERT_FALSE(journal.add(i, record));
        if (record.skips.empty() && record.failures.empty()) expected.scenarios[i] = record;
      }
    }
    const Journal resumed(scratch.path(), planned);
    ASSERT_TRUE(planned == expected) << "seed " << seed;
  }
}

TEST(Digests, AreTheSameInEveryBuild) {
  const ScratchFolder scratch;
  // XXH64 of no bytes, from its specification.
  EXPECT_EQ(digest_of_file(scratch.write("empty", "")), "ef46db3751d8e999");
}

TEST(ResultFolders, NeverLoseAnEarlierRun) {
  const ScratchFolder scratch;
  const auto folder = [&](bool force) { return ResultFolder(scratch.path(), "id", {}, force); };
  const ResultFolder first = folder(false);
  const ResultFolder racing = folder(false);
  EXPECT_EQ(first.store("one").filename(), "results.json");
  EXPECT_EQ(racing.store("two").filename(), "results-2.json");
  EXPECT_THAT(refusal([&] { folder(false); }), ::testing::HasSubstr("--force"));
  EXPECT_EQ(read_text_file(scratch.path() / "results.json", 1_KiB), "one");
  EXPECT_EQ(read_text_file(folder(true).store("three"), 1_KiB), "three");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 2)
      << "no draft is left";
}

}  // namespace
}  // namespace heapline::testing
