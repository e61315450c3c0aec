// Differences from made-up samples, whose truth is known.
#include <gtest/gtest.h>

#include <random>

#include "analysis/figures.hpp"
#include "analysis/settling.hpp"
#include "record/arm_output.hpp"

namespace heapline {
namespace {

using FormCosts = std::array<double, native::forms_on_a_heap>;

// Two sides of 100 ns under a neighbour who slows both by up to a half.
class NoisyPair {
 public:
  NoisyPair(std::uint64_t seed, const FormCosts& costs, double noise)
      : random_(seed), costs_(costs), noise_(0, noise) {}

  PairedFigures after_one_more() {
    const double neighbour = std::uniform_real_distribution<double>(0, 50)(random_);
    add_sample(base_, neighbour, {});
    add_sample(own_, neighbour, costs_);
    return paired_figures(own_, base_, Part::mutator);
  }

  // As the native arm does: from the sixteenth sample on, and at most 80.
  Figures sampled_until_settled() {
    ScenarioRecord record;
    for (int taken = 1; taken <= 80 && (taken <= 16 || !is_settled(record)); ++taken)
      record.parts.mutator.paired = after_one_more();
    Figures change;
    add_difference(change, Metric::ns, record.parts.mutator.paired.at(Metric::ns), false);
    return change;
  }

 private:
  void add_sample(native::Measurement& side, double neighbour, const FormCosts& costs) {
    native::Timing& timing = side.samples.emplace_back().timing;
    for (const double cost : costs) {
      const double ns = 75 + neighbour + cost;
      const auto& halves =
          timing.ns_by_form.emplace_back(std::array{ns + noise_(random_), ns + noise_(random_)});
      timing.ns += (halves[0] + halves[1]) / 2 / static_cast<double>(costs.size());
    }
  }

  std::mt19937_64 random_;
  FormCosts costs_;
  std::normal_distribution<double> noise_;
  native::Measurement own_, base_;
};

constexpr int tries = 200;

int times_that(const FormCosts& costs, double noise,
               const std::function<bool(const Figures&)>& holds) {
  int times = 0;
  for (int seed = 0; seed < tries; ++seed)
    times += holds(NoisyPair(seed, costs, noise).sampled_until_settled()) ? 1 : 0;
  return times;
}

TEST(PairedSampling, RarelyFindsACostThatIsNotThereThoughItLooksAfterEachSample) {
  const auto finds_one = [](const Figures& change) {
    return is_real(change.effects.at(Metric::ns)) || !change.depends_on_form.empty();
  };
  for (const double noise : {5, 20, 40})
    EXPECT_LE(times_that({}, noise, finds_one), tries * 8 / 100) << noise;
}

TEST(PairedSampling, FindsThreePercentUnderANeighbourWhoChangesTheTimeByHalf) {
  const auto finds_it = [](const Figures& change) {
    return change.effects.at(Metric::ns) == Effect::more;
  };
  EXPECT_GE(times_that({3, 3, 3, 3, 3, 3}, 10, finds_it), tries * 9 / 10);
}

TEST(PairedSampling, CallsASavingThatSomeFormsReverseNoCost) {
  const Figures change = NoisyPair(1, {-20, -20, -20, -20, 0, 15}, 3).sampled_until_settled();
  EXPECT_LT(change.measured.at(Metric::ns).high, 0)
      << "the interval is that of the mean over forms";
  EXPECT_EQ(change.effects.at(Metric::ns), Effect::unsettled);
  EXPECT_EQ(change.answer_for(Metric::ns), "depends on form");
  EXPECT_NEAR(change.depends_on_form.at(Metric::ns).high, 15, 3);
  EXPECT_EQ(
      NoisyPair(1, {-20, -20, -20, -20, -5, -5}, 3).sampled_until_settled().effects.at(Metric::ns),
      Effect::less);
}

TEST(Differences, AreJudgedWithinAQuarterAndAtLeastTheFloor) {
  const auto verdict = [](Metric metric, double predicted, double measured) {
    Figures change;
    change.predicted[metric] = predicted;
    add_difference(change, metric, {"perf", {measured, measured}, 0, 200}, true);
    return change.verdicts.at(metric);
  };
  EXPECT_EQ(verdict(Metric::l1d_misses, 1.24, 1), Verdict::agrees);
  EXPECT_EQ(verdict(Metric::l1d_misses, 1.26, 1), Verdict::differs);
  EXPECT_EQ(verdict(Metric::l1d_misses, 0, 0.09), Verdict::agrees);
  EXPECT_EQ(verdict(Metric::l3_misses, 0, 0.04), Verdict::differs);
  EXPECT_EQ(verdict(Metric::ns, 0, 3.9), Verdict::agrees);
  EXPECT_EQ(verdict(Metric::ns, 0, 4.1), Verdict::differs);
}

}  // namespace
}  // namespace heapline
