#pragma once

#include <array>
#include <map>

#include "hwmodel/machine.hpp"
#include "hwmodel/metric.hpp"
#include "sim/prefetch/core_prefetchers.hpp"
#include "sim/translation/page_walker.hpp"
#include "tests/sim/reference_policies.hpp"

namespace heapline::testing {

// One core's caches and TLBs as the textbook has them, one access at a time. It asks the product's
// prefetchers and walker which lines they want, and has no page frames but the identity.
class ReferenceModel {
 public:
  ReferenceModel(const Machine& machine, const sim::AddressSpace& space)
      : space_(space),
        walks_(machine.walks),
        by_address_(machine.prefetchers),
        prefetchers_(machine.prefetchers),
        walker_(machine.walks, space, sim::PageTables(space.view_span, PageFrames::identity, 1)) {
    const Bytes page = space.page;
    for (const auto& cache : {machine.l1d, machine.l2, machine.l3}) {
      if (!cache) continue;
      caches_.push_back({cache->line.value.count(), cache->sets(),
                         ReferenceSet(cache->ways.value, cache->policy), cache->inclusion});
    }
    for (const auto& tlb : {machine.dtlb, machine.stlb}) {
      if (tlb)
        tlbs_.push_back({page.count(), tlb->sets(), ReferenceSet(tlb->ways.value, tlb->policy)});
    }
  }

  void access(const Access& access) {
    const std::uint64_t address = (access.address - space_.origin).count();
    const std::size_t tlbs_missed = translate(address);
    const std::size_t source = read(0, address, access.kind == AccessKind::store);
    for (std::size_t level = 0; level < source; ++level) ++counts[misses.at(level)];
    for (std::size_t level = 0; level < tlbs_missed; ++level)
      ++counts[level == 0 ? Metric::dtlb_misses : Metric::page_walks];
    show_l2(address / 64, source);

    sim::Wishes wishes;
    by_address_.see(access, address, wishes);
    if (source == 0) prefetchers_.see_l1_hit<sim::PortableRows>(address);
    if (source > 0) prefetchers_.see_l1_miss<sim::PortableRows>(access, address, wishes);
    for (const sim::LineNumber line : wishes) {
      if (line * 64 >= 8 * space_.view_span.count()) continue;
      if (line / 64 != address / 4096) translate(line * 64);
      const std::uint64_t physical = line * 64 % space_.view_span.count();
      if (caches_[0].find(physical) != nullptr) continue;
      ++counts[Metric::l1d_prefetches];
      show_l2(physical / 64, read(0, physical, false));
    }
  }

  MetricValues counts;

 private:
  using Line = ReferenceSet::Line;

  struct Level {
    std::uint64_t unit, set_count;
    ReferenceSet blank;
    Inclusion inclusion{};
    std::map<std::uint64_t, ReferenceSet> sets{};

    ReferenceSet& set_of(std::uint64_t address) {
      return sets.try_emplace(address / unit % set_count, blank).first->second;
    }
    Line* find(std::uint64_t address) { return set_of(address).find(address / unit); }
    std::optional<Line> erase(std::uint64_t address) {
      return set_of(address).erase(address / unit);
    }
    std::optional<Line> touch(std::uint64_t address, bool dirties) {
      return set_of(address).touch(address / unit, dirties);
    }
  };

  static constexpr std::array misses{Metric::l1d_misses, Metric::l2_misses, Metric::l3_misses};
  static constexpr std::array write_backs{Metric::l1d_write_backs, Metric::l2_write_backs,
                                          Metric::l3_write_backs};

  // Gives how many levels missed.
  std::size_t translate(std::uint64_t address) {
    for (std::size_t level = 0; level < tlbs_.size(); ++level) {
      const bool hit = tlbs_[level].find(address) != nullptr;
      tlbs_[level].touch(address, false);
      if (hit) return level;
    }
    if (tlbs_.empty() || !walks_.read_tables) return tlbs_.size();
    walker_.walk<sim::PortableRows, sim::Known{}>(address, nullptr, [&](std::uint64_t entry) {
      ++counts[Metric::page_table_reads];
      counts[Metric::page_table_l2_misses] +=
          read(walks_.skip_l1 ? 1 : 0, entry, false) > 1 ? 1 : 0;
    });
    return tlbs_.size();
  }

  void show_l2(sim::LineNumber line, std::size_t source) {
    if (source == 0 || caches_.size() == 1 || caches_[1].inclusion == Inclusion::victim) return;
    sim::Wishes wishes;
    prefetchers_.see_at_l2(line, source > 1, wishes);
    for (const sim::LineNumber wished : wishes)
      counts[Metric::l2_prefetches] += read(1, wished * 64, false) > 1 ? 1 : 0;
  }

  // Gives the level that had the line.
  std::size_t read(std::size_t number, std::uint64_t address, bool dirties) {
    if (number == caches_.size()) return number;
    Level& level = caches_[number];
    const bool hit = level.find(address) != nullptr;
    std::optional<Line> evicted;
    if (level.inclusion != Inclusion::victim) {
      evicted = level.touch(address, dirties);
    } else if (hit && level.erase(address)->dirty) {
      caches_[number - 1].find(address)->dirty = true;
    }
    const std::size_t source = hit ? number : read(number + 1, address, false);
    if (evicted) send_on(number, *evicted);
    return source;
  }

  void send_on(std::size_t number, Line line) {
    const Level& level = caches_[number];
    const std::uint64_t address = line.key * level.unit;
    for (std::size_t inner = 0; inner < number && level.inclusion == Inclusion::inclusive;
         ++inner) {
      for (std::uint64_t at = address; at < address + level.unit; at += 16) {
        if (const auto copy = caches_[inner].erase(at); copy && copy->dirty) line.dirty = true;
      }
    }
    counts[write_backs.at(number)] += line.dirty ? 1 : 0;
    if (number + 1 == caches_.size()) return;
    Level& next = caches_[number + 1];
    if (!line.dirty && next.inclusion != Inclusion::victim) return;
    if (const auto evicted = next.touch(address, line.dirty)) send_on(number + 1, *evicted);
  }

  sim::AddressSpace space_;
  Walks walks_;
  sim::AddressPrefetchers by_address_;
  sim::MissPrefetchers prefetchers_;
  sim::PageWalker walker_;
  std::vector<Level> caches_, tlbs_;
};

}  // namespace heapline::testing
