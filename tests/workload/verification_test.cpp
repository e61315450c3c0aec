// Every run holds its barrier against the heap.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/interpreted.hpp"
#include "tests/refusal.hpp"
#include "tests/scenarios.hpp"
#include "tests/workload/tampered_barrier.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline {
namespace {

using ::testing::HasSubstr;
using testing::Removed;
using testing::scenario_of;

const std::vector<Scenario>& storing_kernels() {
  static const std::vector<Scenario> kernels{
      scenario_of(random_graph_kernel, {{"steps", 64U}, {"period", 100U}}),
      scenario_of(tree_fragger_kernel, {{"live_mb", 1U}, {"period", 5000U}}),
      scenario_of(cross_region_stores_kernel, {{"heap_mb", 3U}, {"period", 5000U}})};
  return kernels;
}

// Empty if nothing is lost.
std::string loss_in(const Scenario& scenario, Removed removed,
                    std::optional<MarkingRule> rule = {}) {
  BarrierKind barrier = testing::TamperedBarrier::kind_of(
      barrier_named(scenario.parameters.word("barrier")), removed);
  barrier.marking_rule = rule.value_or(barrier.marking_rule);
  Workload workload(scenario, barrier);
  testing::Interpreted interpreted(workload);
  return testing::refusal<ir::Fault>([&] {
    for (int period = 0; period < 12; ++period) interpreted.run(workload.pause_interval().value());
  });
}

void for_each_marker(const Scenario& kernel, const std::function<void(const Scenario&)>& check) {
  for (const Scenario& scenario : testing::under_every_barrier(kernel)) {
    if (scenario.parameters.word("phase") == "marking" &&
        scenario.parameters.word("barrier") != "none")
      check(scenario);
  }
}

TEST(Verification, PassesEveryBarrierWhetherItsRuleIsDeclaredOrInferred) {
  for (const Scenario& kernel : storing_kernels()) {
    for_each_marker(kernel, [](const Scenario& scenario) {
      EXPECT_THAT(loss_in(scenario, Removed::nothing), ::testing::Not(HasSubstr("lost")))
          << testing::describe(scenario);
      EXPECT_THAT(loss_in(scenario, Removed::nothing, MarkingRule::inferred),
                  ::testing::Not(HasSubstr("lost")))
          << testing::describe(scenario);
    });
  }
}

TEST(Verification, NamesTheSlotWhoseOldValueASnapshotBarrierDidNotMark) {
  for_each_marker(storing_kernels()[1], [](const Scenario& scenario) {
    if (scenario.parameters.word("barrier") == "zgc") return;
    EXPECT_THAT(loss_in(scenario, Removed::store_barrier, MarkingRule::inferred),
                ::testing::ContainsRegex(
                    "lost a reference within [0-9]+ operations: the slot at heap offset "
                    "0x[0-9a-f]+ .the field at byte (20|32) of the object at 0x[0-9a-f]+. "
                    "changed while marking, and the object that it held"))
        << testing::describe(scenario);
  });
}

TEST(Verification, NamesTheSlotWhoseNewValueALoadBarrierDidNotMark) {
  for_each_marker(storing_kernels()[2], [](const Scenario& scenario) {
    if (scenario.parameters.word("barrier") != "zgc") return;
    EXPECT_THAT(
        loss_in(scenario, Removed::load_barrier),
        ::testing::ContainsRegex("element [0-9]+ of the array .* the object that it now holds"));
  });
}

TEST(Verification, FindsOneSlotMissingFromARememberedSet) {
  Workload workload(scenario_of(tree_fragger_kernel, {{"live_mb", 1U}}));
  testing::Interpreted(workload).run(1000);
  const Heap& heap = workload.runtime().heap;
  Port port;
  std::vector<Address> slots = scan_old_space(heap, port);
  EXPECT_EQ(find_unremembered(heap, slots), std::nullopt);
  const Address dropped = slots.at(slots.size() / 2);
  std::erase(slots, dropped);
  EXPECT_THAT(
      find_unremembered(heap, slots).value_or(""),
      HasSubstr((std::ostringstream() << "0x" << std::hex << (dropped - heap.whole().start).count()
                                      << " (the field at byte 20 ")
                    .str()));
}

}  // namespace
}  // namespace heapline
