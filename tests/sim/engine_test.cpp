#include "sim/engine.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <random>
#include <set>

#include "hwmodel/load_machine.hpp"
#include "tests/scenarios.hpp"
#include "tests/sim/reference_model.hpp"
#include "tests/sim/replay.hpp"

namespace heapline::sim {
namespace {

using testing::access_at;
using testing::cache_of;
using testing::origin;
using testing::plain_machine;
using testing::replayed;
using testing::tlb_of;
using testing::whole_space;

Held held_as(const std::optional<testing::ReferenceSet::Line>& line) {
  return !line ? Held::no : line->dirty ? Held::dirty : Held::clean;
}

Policy random_policy(std::mt19937_64& random, std::uint32_t ways) {
  const auto below = [&](unsigned end) { return static_cast<std::uint8_t>(random() % end); };
  Policy policy{static_cast<Policy::Kind>(below(4))};
  if (policy.kind == Policy::Kind::qlru) {
    policy.qlru = {below(3), below(2), below(4), below(3), below(4), below(2) == 0};
  }
  return policy.misfit(ways) ? Policy{} : policy;
}

void add_mechanisms(Machine& machine, std::mt19937_64& random) {
  const auto coin = [&] { return random() % 2 == 0; };
  const auto up_to = [&](unsigned most) {
    return static_cast<std::uint32_t>(random() % (most + 1));
  };
  machine.prefetchers = {.next_line = coin(),
                         .adjacent_line = static_cast<Adjacent>(up_to(2)),
                         .adjacent_always = coin(),
                         .stride = up_to(4),
                         .stride_sees_stores = coin(),
                         .stride_crosses_pages = coin(),
                         .stream = up_to(8),
                         .region = coin()};
  machine.walks = {.read_tables = coin(),
                   .skip_l1 = coin(),
                   .cache_entries = 20 * up_to(2),
                   .host_pages = static_cast<HostPages>(up_to(2))};
}

// Ways on both sides of every width of row, and of the change from rows to lists. Half are of the
// shapes that the engine is compiled for.
Machine random_machine(std::mt19937_64& random) {
  const bool usual = random() % 2 == 0;
  const std::uint64_t fewest_ways = usual ? 1 + random() % 2 * 8 : 1;
  const auto ways = [&] {
    return static_cast<std::uint32_t>(fewest_ways + random() % (usual ? 8 : 40));
  };
  const auto sets = [&] {
    return static_cast<std::uint32_t>(usual ? 1 << random() % 4 : 1 + random() % 12);
  };
  const bool all_lru = random() % 3 != 0;
  Machine machine;
  for (auto* level : {&machine.l1d, &machine.l2, &machine.l3}) {
    const Bytes line{usual ? 64 : 16U << random() % 5};
    const std::uint32_t level_ways = ways();
    *level = cache_of(line * level_ways * sets(), level_ways, 1, line);
    if (!all_lru) (*level)->policy = random_policy(random, level_ways);
    if (level != &machine.l1d) (*level)->inclusion = static_cast<Inclusion>(random() % 3);
    if (random() % 8 == 0) break;
  }
  if (machine.l3 && machine.l2->inclusion == Inclusion::victim) machine.l3->inclusion = {};
  for (auto* level : {&machine.dtlb, &machine.stlb}) {
    if (random() % 5 == 0) break;
    const bool is_one_list = random() % 3 == 0;
    const std::uint32_t level_ways = is_one_list ? 33 + ways() : ways();
    *level = tlb_of(level_ways * (is_one_list ? 1 : sets()), level_ways);
    if (!all_lru) (*level)->policy = random_policy(random, level_ways);
  }
  return machine;
}

// Runs of equal steps, each by one instruction, from places far apart and close together. So tags
// differ in high bits only and in low bits only, and the prefetchers have something to follow.
std::vector<Access> random_accesses(std::mt19937_64& random, std::size_t count) {
  std::vector<std::uint64_t> pool(1 + random() % 900);
  for (std::uint64_t& offset : pool)
    offset = (random() % 4 << 32) + random() % 2048 * (8U << random() % 10);
  std::vector<Access> accesses;
  while (accesses.size() < count) {
    const std::uint64_t start = pool[random() % (1 + random() % pool.size())];
    const std::uint64_t stride = random() % 4 * (8U << random() % 8), steps = 1U << random() % 4;
    const auto instruction = static_cast<std::uint16_t>(random() % 3);
    for (std::uint64_t step = 0; step < steps; ++step) {
      accesses.push_back(access_at(start + step * stride, static_cast<AccessKind>(random() % 2)));
      accesses.back().instruction = instruction;
    }
  }
  return accesses;
}

TEST(Engine, EqualsTheReferenceModelOnAnyMachine) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    std::mt19937_64 random(seed);
    Machine machine = random_machine(random);
    if (random() % 3 != 0) add_mechanisms(machine, random);
    const std::vector<Access> accesses = random_accesses(random, 2000);
    testing::ReferenceModel reference(machine, whole_space);
    for (const Access& access : accesses) reference.access(access);
    for (const VectorPath path : {VectorPath::portable, fastest_vector_path()}) {
      // With a second, idle core it takes the coherent path, which must give the same.
      for (const std::size_t cores : {1, 2}) {
        const MetricValues counts =
            replayed(Engine(machine, whole_space, cores, 1, path), accesses);
        for (const auto& [metric, misses] : reference.counts)
          ASSERT_EQ(counts.at(metric), misses) << name_of(metric) << ", seed " << seed;
      }
    }
  }
}

// A lone core's L3 lags behind, and a pair's does not.
TEST(Engine, GivesEachAccessAndPrefetchTheSameOutcomeWhetherTheL3LagsOrNot) {
  for (const char* profile : {"zen3", "zen5", "skylake-sp", "sapphire-rapids"}) {
    Machine machine = load_machine(profile);
    machine.l2->size.value = machine.l2->size.value / 16;
    machine.l3->size.value = machine.l2->line.value * machine.l3->ways.value * 128;
    machine.l3->slices = 1;
    machine.l3->lifetime = 5000;
    std::mt19937_64 random(machine.l2->sets());
    const std::vector<Access> accesses = random_accesses(random, 30'000);
    const auto outcomes = [&](std::size_t cores) {
      Engine engine(machine, whole_space, cores, 1);
      const auto tally = std::make_unique<Tally>();
      std::vector<Prefetch> prefetches;
      engine.replay(accesses, *tally, &prefetches);
      std::vector<std::uint64_t> all;
      for (const Outcome& outcome : engine.outcomes())
        all.push_back(std::bit_cast<std::uint64_t>(outcome));
      for (const Prefetch& prefetch : prefetches) all.push_back(prefetch.from_level);
      return std::pair(all, total_counts(*tally));
    };
    const auto alone = outcomes(1);
    EXPECT_GT(alone.second.at(Metric::l3_write_backs), 0) << profile;
    EXPECT_TRUE(alone == outcomes(2)) << profile;
  }
}

Touch touched(Sets& sets, std::uint32_t key, bool dirties = false) {
  Touch found;
  with_rows(fastest_vector_path(),
            [&]<class Rows>() { found = sets.touch<Rows>(sets.place_of(key), dirties); });
  return found;
}

TEST(Sets, FollowEachPolicysDefinition) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto ways =
        static_cast<std::uint32_t>(random() % 2 == 0 ? 1 + random() % 64 : 4 + random() % 16 * 4);
    const Policy policy = random_policy(random, ways);
    Sets sets({1, ways, policy}, 1, random() % 2 == 0 ? 1000 : UINT32_MAX);
    testing::ReferenceSet reference(ways, policy);
    for (int i = 0; i < 1000; ++i) {
      const auto key = static_cast<std::uint32_t>(random() % (2UL * ways));
      const bool held = reference.find(key) != nullptr;
      if (random() % 16 == 0) {
        const Held erased = sets.erase<PortableRows>(sets.place_of(key));
        RC_ASSERT(erased == held_as(reference.erase(key)));
        continue;
      }
      const bool dirties = random() % 4 == 0;
      const Touch touch = touched(sets, key, dirties);
      const auto evicted = reference.touch(key, dirties);
      RC_ASSERT(touch.hit == held);
      RC_ASSERT(touch.evicted == held_as(evicted));
      if (evicted) RC_ASSERT(touch.evicted_key == evicted->key);
    }
  }));
}

// Around a ring of twice the ways, a line survives a lap with probability h = exp(-2 (1 - h)).
TEST(Sets, RandomReplacementHitsAsTheoryHasIt) {
  Sets sets({1, 64, {Policy::Kind::random}});
  double hits = 0;
  for (std::uint32_t i = 0; i < 256'000; ++i) hits += touched(sets, i % 128).hit ? 1 : 0;
  EXPECT_NEAR(hits / 256'000, 0.203, 0.01);
}

TEST(Sets, SlicesSpreadLinesThatWouldShareASetAndGiveTheirKeysBack) {
  Sets sets({384, 4, {}, 6});
  std::set<std::uint32_t> held;
  for (std::uint32_t i = 0; i < 1000; ++i) {
    held.insert(5 + i * 6 * 64);
    const Touch touch = touched(sets, 5 + i * 6 * 64);
    if (touch.evicted != Held::no) {
      ASSERT_EQ(held.erase(touch.evicted_key), 1);
    }
  }
  EXPECT_EQ(held.size(), 6 * 4);
}

// The counts are Dinero IV's, with every fourth access a store.
TEST(RandomStreams, WriteBackExactlyAsInDinero) {
  const auto counts = [](std::uint64_t bytes) {
    std::vector<Access> accesses;
    for (std::uint64_t i = 0, x = 1; i < 1'000'000; ++i) {
      x = x * 6364136223846793005 + 1442695040888963407;
      accesses.push_back(access_at((x >> 33) % (bytes / 8) * 8,
                                   i % 4 == 3 ? AccessKind::store : AccessKind::load));
    }
    MetricValues all = replayed(Engine(plain_machine(), whole_space, 1, 1), accesses);
    return std::vector{all[Metric::l1d_misses],     all[Metric::l2_misses],
                       all[Metric::l3_misses],      all[Metric::l1d_write_backs],
                       all[Metric::l2_write_backs], all[Metric::l3_write_backs]};
  };
  using Counts = std::vector<double>;
  EXPECT_EQ(counts(16384), (Counts{256, 256, 256, 0, 0, 0}));
  EXPECT_EQ(counts(4194304), (Counts{992114, 875825, 65536, 249341, 238686, 0}));
  EXPECT_EQ(counts(268435456), (Counts{999881, 998102, 911242, 249853, 247732, 99346}));
}

TEST(Engine, RefusesMemoryThatItsTagsCannotTellApart) {
  EXPECT_THROW(Engine(plain_machine(), {origin, 256_GiB, 4_KiB}, 1, 1), Unavailable);
}

TEST(Engine, SeesViewsAsOneMemoryButAsDifferentPages) {
  const MetricValues counts = replayed(Engine(plain_machine(), {origin, 1_GiB, 4_KiB}, 1, 1),
                                       {access_at((1_GiB).count()), access_at((2_GiB).count())});
  EXPECT_EQ(counts.at(Metric::l1d_misses), 1);
  EXPECT_EQ(counts.at(Metric::page_walks), 2);
}

TEST(PageMap, IsASeededPermutationThatKeepsOffsetsAndSpreadsColours) {
  const PageMap map(whole_space, PageFrames::random, 7);
  std::set<std::uint64_t> frames;
  std::vector<double> pages_of_colour(512);
  constexpr std::uint64_t pages = 51'200;
  for (std::uint64_t page = 0; page < pages; ++page) {
    const std::uint64_t physical = map.physical(page * 4096 + 72);
    ASSERT_EQ(physical % 4096, 72);
    frames.insert(physical / 4096);
    ++pages_of_colour[physical / 4096 % 512];
  }
  EXPECT_EQ(frames.size(), pages);
  // Poisson: the variance equals the mean. Too even a spread would hide conflicts.
  double variance = 0;
  for (const double count : pages_of_colour) variance += (count - 100) * (count - 100) / 512;
  EXPECT_NEAR(variance, 100, 20);
  EXPECT_NE(map.physical(0), PageMap(whole_space, PageFrames::random, 8).physical(0));
}

MetricValues on_two_cores(const Machine& machine, const std::vector<Access>& accesses) {
  return replayed(Engine(machine, whole_space, 2, 1), accesses);
}

TEST(Coherence, ReadersShareALine) {
  const MetricValues counts = on_two_cores(
      plain_machine(), {access_at(0), access_at(0, AccessKind::load, 1), access_at(0)});
  EXPECT_EQ(counts.at(Metric::l1d_misses), 2);
  EXPECT_EQ(counts.at(Metric::l3_misses), 1);
  EXPECT_EQ(counts.at(Metric::coherence_misses), 0);
}

TEST(Coherence, TellsTrueSharingFromFalse) {
  const auto after_store_to = [](std::uint64_t offset) {
    return on_two_cores(plain_machine(), {access_at(0), access_at(offset, AccessKind::store, 1),
                                          access_at(0), access_at(0)});
  };
  EXPECT_EQ(after_store_to(0).at(Metric::true_sharing_misses), 1);
  EXPECT_EQ(after_store_to(0).at(Metric::false_sharing_misses), 0);
  EXPECT_EQ(after_store_to(8).at(Metric::true_sharing_misses), 0);
  EXPECT_EQ(after_store_to(8).at(Metric::false_sharing_misses), 1);
  EXPECT_EQ(after_store_to(8).at(Metric::l2_misses), 3);
  EXPECT_EQ(after_store_to(64).at(Metric::coherence_misses), 0);
}

TEST(Coherence, StopsAtTheFirstSharedLevel) {
  Machine machine = plain_machine();
  machine.l2->shared_by.value = 2;
  const MetricValues counts =
      on_two_cores(machine, {access_at(0), access_at(0, AccessKind::store, 1), access_at(0)});
  EXPECT_EQ(counts.at(Metric::coherence_misses), 1);
  EXPECT_EQ(counts.at(Metric::l2_misses), 1);
}

TEST(Coherence, DoesNotClaimALineThatWasEvictedAnyway) {
  Machine machine;
  machine.l1d = cache_of(64_B, 1);
  const MetricValues counts = on_two_cores(
      machine, {access_at(0), access_at(0, AccessKind::store, 1), access_at(64), access_at(0)});
  EXPECT_EQ(counts.at(Metric::l1d_misses), 4);
  EXPECT_EQ(counts.at(Metric::coherence_misses), 0);
}

}  // namespace
}  // namespace heapline::sim
