// Keys, plans and registries: what is settled before a kernel runs.
#include <gmock/gmock.h>

#include "tests/refusal.hpp"
#include "tests/scenarios.hpp"
#include "workload/kernels/registry.hpp"
#include "workload/workload.hpp"

namespace heapline {
namespace {

TEST(Keys, TakeUnitsForAnySize) {
  const ParameterSpec& payload = tree_fragger_kernel.parameters[1];
  EXPECT_EQ(to_text(payload.read("1KiB", {})), "1024");
  EXPECT_EQ(to_text(payload.read("13", {})), "13");
  EXPECT_THAT(testing::refusal([&] { return payload.read("1MiB", {}); }),
              ::testing::HasSubstr("a size from 0 B to 256 KiB"));
}

TEST(HeapPlan, CountsEachThreadsCopiesAndTheForwardingTables) {
  const auto plan = [](std::size_t threads, Bytes smallest_object) {
    return HeapPlan({.phase = Phase::relocating, .threads = threads, .size = {}},
                    {.initial = 1_GiB, .smallest_object = smallest_object});
  };
  const HeapPlan alone = plan(1, 1_MiB);
  EXPECT_GE(plan(9, 1_MiB).memory(), alone.memory() + alone.to_space * 8);
  // A quarter of the heap in objects of 16 bytes, with two entries of 8 bytes for each.
  EXPECT_GE(plan(1, 16_B).memory(), alone.memory() + 256_MiB);
}

// In a process of its own, since other tests go through all that is registered.
TEST(Registries, OfferWhatIsAdded) {
  const auto add_and_look = [] {
    const Scenario before = testing::scenario_of(pointer_chase_kernel);
    BarrierKind barrier = card_barrier;
    barrier.name = "my-card";
    register_barrier(barrier);
    register_kernel({"my-chase", "", {}, before.kernel->make});
    const std::string chosen = to_text(common_parameters().front().read("My_Card", {}));
    std::cerr << barrier_named(chosen).name << ' ' << kernel_kinds().back()->name;
    std::_Exit(0);
  };
  EXPECT_EXIT(add_and_look(), ::testing::ExitedWithCode(0), "my-card my-chase");
}

TEST(Registries, RefuseANameThatIsTakenOrMissing) {
  using ::testing::HasSubstr;
  EXPECT_THAT(testing::refusal([] { register_barrier({"G1", "", g1_barrier.make}); }),
              HasSubstr("there is already a barrier called g1"));
  EXPECT_THAT(testing::refusal([] { register_kernel(random_read_kernel); }),
              HasSubstr("there is already a kernel called random-read"));
  EXPECT_THAT(testing::refusal([] { register_kernel({}); }), HasSubstr("incomplete"));
}

}  // namespace
}  // namespace heapline
