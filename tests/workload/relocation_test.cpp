#include <gtest/gtest.h>

#include <random>

#include "tests/interpreted.hpp"
#include "tests/scenarios.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline {
namespace {

Scenario relocating_ring(std::uint64_t bytes, std::uint64_t percent) {
  return testing::scenario_of(pointer_chase_kernel, {{"bytes", bytes},
                                                     {"barrier", "shenandoah-lrb"},
                                                     {"phase", "relocating"},
                                                     {"period", 1'000'000U},
                                                     {"evacuated_percent", percent}});
}

// In the order of their originals, after one lap.
std::vector<Relocation::Copy> copies_in(const Scenario& ring) {
  Workload workload(ring);
  testing::Interpreted(workload).run(ring.parameters.count("bytes") / 64);
  std::vector<Relocation::Copy> copies = workload.runtime().relocation.copies();
  std::ranges::sort(copies, {}, &Relocation::Copy::from);
  return copies;
}

TEST(CollectionSet, HoldsTheShareThatWasAskedForAtAnySize) {
  std::mt19937_64 random(1);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> cases{
      {900, 25}, {1100, 25}, {3900, 25}, {4200, 25}, {16, 100}};
  while (cases.size() < 30) cases.emplace_back(16 + random() % 2000, 1 + random() % 100);
  for (const auto& [kibibytes, percent] : cases) {
    Scenario ring = relocating_ring(kibibytes * 1024, percent);
    if (percent % 2 == 0) ring.parameters.set("heap_mb", 4096U);
    if (percent % 3 == 0) ring.parameters.set("placement", "depth-first");
    const auto copied = static_cast<double>(copies_in(ring).size());
    EXPECT_NEAR(100 * copied / static_cast<double>(kibibytes * 16), static_cast<double>(percent), 1)
        << kibibytes;
  }
}

TEST(Copies, LieAsTheirOriginalsDoUnlessTheyGoByFirstTouch) {
  Scenario ring = relocating_ring(200'000, 30);
  ring.parameters.set("layout", "wide-refs");  // whose nodes straddle lines
  const std::vector<Relocation::Copy> copies = copies_in(ring);
  for (std::size_t i = 1; i < copies.size(); ++i) {
    ASSERT_GE(copies[i].to, copies[i - 1].to + 72_B);
    ASSERT_EQ(copies[i].to.value() % 64, copies[i].from.value() % 64);
  }
  ring.parameters.set("copy_order", "first-touch");
  EXPECT_FALSE(std::ranges::is_sorted(copies_in(ring), {}, &Relocation::Copy::to));
}

}  // namespace
}  // namespace heapline
