// The barriers and the collector really work: seeded random graphs, rewired by generated code.
#include <gmock/gmock.h>

#include <deque>
#include <random>
#include <set>

#include "tests/graph_kernel.hpp"
#include "tests/interpreted.hpp"
#include "tests/scenarios.hpp"
#include "tests/workload/tampered_barrier.hpp"

namespace heapline {
namespace {

using testing::describe;
using testing::Removed;
using testing::TamperedBarrier;

Scenario random_settings(std::uint64_t seed, bool frequent_collections) {
  Scenario scenario = testing::graph_scenario(seed, frequent_collections);
  const std::array placements{"allocation", "sliding", "breadth-first", "depth-first"};
  std::mt19937_64 random(seed);
  scenario.parameters.set("layout", std::string(layout_kinds[seed % layout_kinds.size()].name));
  scenario.parameters.set("placement", placements[seed % placements.size()]);
  scenario.parameters.set("alignment", 8U << random() % 3);
  scenario.parameters.set("evacuated_percent", 25 * (1 + random() % 4));
  if (frequent_collections) scenario.parameters.set("period", 16 + random() % 200);
  return scenario;
}

BarrierKind tampered(const Scenario& scenario, Removed removed) {
  return TamperedBarrier::kind_of(barrier_named(scenario.parameters.word("barrier")), removed);
}

// What goes wrong as the graph is rewired through collections and phases; empty if nothing does.
std::string trouble_with_graph(const Scenario& scenario, Removed removed) {
  const BarrierKind barrier = tampered(scenario, removed);
  Workload workload(scenario, barrier);
  testing::Interpreted interpreted(workload);
  const std::uint64_t full_before = workload.runtime().collector.counts().full;
  try {
    for (Operations done = 0; done < 3000;) {
      interpreted.run(499);
      done += 499;
      if (testing::graph_in_heap(workload) != testing::expected_graph(scenario.seed, done)) {
        return "the graph changed";
      }
    }
  } catch (const ir::Fault& fault) {
    return fault.what();
  }
  const CollectionCounts& counts = workload.runtime().collector.counts();
  return counts.young > 0 && counts.full > full_before ? "" : "the test did not collect";
}

TEST(Collections, LeaveTheGraphUnchangedAndFindEveryOldToYoungReference) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    for (const Scenario& scenario : testing::under_every_barrier(random_settings(seed, true))) {
      EXPECT_EQ(trouble_with_graph(scenario, Removed::nothing), "") << describe(scenario);
    }
  }
}

Scenario with_barrier(Scenario scenario, const char* barrier, const char* phase) {
  scenario.parameters.set("barrier", barrier);
  scenario.parameters.set("phase", phase);
  scenario.parameters.set("layout", "wide-refs");
  return scenario;
}

TEST(Collections, MissReferencesWithoutTheStoreBarrier) {
  for (const char* barrier : {"card", "card-conditional", "g1", "g1-two-tables",
                              "shenandoah-generational", "zgc-generational"}) {
    EXPECT_THAT(trouble_with_graph(with_barrier(testing::graph_scenario(1, true), barrier, "idle"),
                                   Removed::store_barrier),
                ::testing::HasSubstr("points into eden and is not in its remembered set"))
        << barrier;
  }
}

TEST(Relocation, CorruptsTheGraphWithoutTheLoadBarrier) {
  for (const char* barrier :
       {"brooks", "shenandoah-lrb", "shenandoah-generational", "zgc", "zgc-generational"}) {
    Scenario scenario = with_barrier(testing::graph_scenario(1, false), barrier, "relocating");
    scenario.parameters.set("evacuated_percent", 100U);
    scenario.parameters.set("period", 200U);
    EXPECT_EQ(trouble_with_graph(scenario, Removed::load_barrier), "the graph changed") << barrier;
  }
}

// A concurrent marker, which the test steps between operations.
class Marker {
 public:
  explicit Marker(Runtime& runtime) : runtime_(runtime) {
    for (const ir::Register root : runtime.threads.roots()) {
      shade(runtime.threads.from_register(runtime.threads[0].context[root]));
    }
  }

  // Objects allocated since marking began count as live, and are not scanned.
  void shade(Address object) {
    if (object && marked.insert(object).second) grey_.push_front(object);
  }

  void scan(std::size_t objects, bool young_too) {
    Port port;
    for (; objects > 0 && !grey_.empty(); --objects) {
      const Address object = grey_.back();
      grey_.pop_back();
      if (!young_too && runtime_.heap.eden().contains(object)) continue;
      runtime_.objects().for_each_slot(runtime_.objects().inspect(port, object), [&](Address slot) {
        shade(runtime_.objects().load_reference(port, slot));
      });
    }
  }

  std::set<Address> marked;

 private:
  Runtime& runtime_;
  std::deque<Address> grey_;
};

std::set<Address> reachable_old_objects(Runtime& runtime) {
  Marker marker(runtime);
  marker.scan(SIZE_MAX, true);
  std::erase_if(marker.marked,
                [&](Address object) { return runtime.heap.eden().contains(object); });
  return marker.marked;
}

// SATB keeps all that was live when marking began; ZGC's load barrier, all that is live at its end.
std::size_t objects_lost_by_marking(const Scenario& scenario, Removed removed) {
  const BarrierKind barrier = tampered(scenario, removed);
  Workload workload(scenario, barrier);
  workload.set_verifying(false);
  Runtime& runtime = workload.runtime();
  testing::Interpreted interpreted(workload);
  std::set<Address> must_keep = reachable_old_objects(runtime);
  Marker marker(runtime);
  for (int step = 0; step < 80; ++step) {
    marker.scan(3, false);
    interpreted.run(100);
  }
  Port port;
  workload.barrier().catch_up(port);
  for (const Address object : runtime.marking().marked_by(runtime.threads[0])) marker.shade(object);
  marker.scan(SIZE_MAX, false);
  if (barrier.name == "zgc") must_keep = reachable_old_objects(runtime);
  return std::ranges::count_if(must_keep,
                               [&](Address object) { return !marker.marked.contains(object); });
}

TEST(Marking, LosesNoObjectWithItsBarrierAndSomeWithout) {
  std::map<std::string, std::size_t> lost_without;
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    for (const Scenario& scenario : testing::under_every_barrier(random_settings(seed, false))) {
      const std::string& barrier = scenario.parameters.word("barrier");
      if (scenario.parameters.word("phase") != "marking" || barrier == "none") continue;
      EXPECT_EQ(objects_lost_by_marking(scenario, Removed::nothing), 0) << describe(scenario);
      lost_without[barrier] += objects_lost_by_marking(
          scenario, barrier == "zgc" ? Removed::load_barrier : Removed::store_barrier);
    }
  }
  EXPECT_EQ(lost_without.size(), 7);
  for (const auto& [barrier, lost] : lost_without) EXPECT_GT(lost, 0) << barrier;
}

}  // namespace
}  // namespace heapline
