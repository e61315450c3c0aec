#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/caches/hierarchy.hpp"
#include "sim/errand.hpp"
#include "sim/prefetch/core_prefetchers.hpp"
#include "sim/translation/page_walker.hpp"

namespace heapline::sim {

// What one TLB entry covers: the smaller of the guest's and the host's page.
Bytes translated_page(const Machine& machine, Bytes page);

// The TLBs that serve a heap with pages of this size, first level first.
std::vector<Tlb> tlbs_for(const Machine& machine, Bytes page);

// Of its caches' and TLBs' tables.
Bytes memory_of_engine(const Machine& machine, std::size_t cores);

// Throws Unavailable if its tables would not fit, or its tags can't reach the end of the physical
// addresses. Gives that end.
Bytes require_room_for_engine(const Machine& machine, const AddressSpace& space, std::size_t cores);

// A machine's caches, TLBs and prefetchers, cold at first. Thread n runs on core n.
// With a code heap there is one core, and also an L1I and an iTLB. Code shares the L2 and L3 with
// data, and a store takes its line out of the L1I.
//
// The TLBs, the walks and some prefetchers go by addresses alone. So a first pass over a batch runs
// those, and leaves errands for a second pass, which runs the caches.
class Engine {
 public:
  Engine(const Machine& machine, const AddressSpace& space, std::size_t cores, std::uint64_t seed,
         VectorPath path = fastest_vector_path());

  // Appends the lines that prefetchers brought in to `prefetches`, unless that is null.
  void replay(std::span<const Access> accesses, Tally& tally,
              std::vector<Prefetch>* prefetches = nullptr);
  // The time from one access to the next, which only matters to a cache with a lifetime.
  void set_pace(Nanoseconds pace) { caches_.set_pace(pace); }
  [[nodiscard]] Nanoseconds now() const { return caches_.now(); }
  // Of the accesses last replayed.
  [[nodiscard]] std::span<const Outcome> outcomes() const { return outcomes_; }

 private:
  struct Core {
    std::optional<Sets> dtlb, stlb;
    std::optional<PageWalker> walker;
    CorePrefetchers prefetchers;
  };

  // What the first-level TLB leaves to do: a page that missed it, a prefetch, or both.
  struct Lookup {
    Turn turn;
    std::uint64_t offset;
    bool missed;
  };

  [[nodiscard]] auto best_replay(VectorPath path) const -> void (Engine::*)();

  // `G` is a Given. Each of these takes accesses of one core.
  template <class G>
  void replay_given();

  void find_frames();
  template <class G>
  void look_up_and_translate(std::size_t first, std::size_t end);
  template <class G, Known dtlb, bool has_one_list>
  void look_up_all(std::size_t first, std::size_t end);
  template <class G>
  void look_up_wishes(const Wishes* wishes, std::size_t number);
  template <class G, Known stlb>
  void translate_all();

  template <class G>
  void serve_all(std::size_t first, std::size_t end);
  template <class G>
  void serve_past_l1(std::size_t number, Touch touch);
  template <class G>
  void catch_up();
  template <class G>
  std::size_t serve_code(std::size_t number, std::size_t end);  // gives the next to serve
  template <class G>
  void run_errands(Turn turn);
  template <class G>
  void prefetch_into_l1(std::size_t number, LineNumber line, std::uint64_t physical);
  template <class G>
  void show_l2(const Request& cause, LineNumber line, std::size_t source);
  void note_prefetch(const Request& request, LineNumber line, std::size_t into, std::size_t source);

  [[nodiscard]] std::uint64_t offset_of(const Access& access) const {
    return (access.address - space_.origin).count();
  }
  SiteTally& site_of(std::size_t number) { return (*tally_)[accesses_[number].site.number()]; }

  AddressSpace space_;
  unsigned page_shift_;
  PageMap pages_;
  PageTables tables_;
  bool prefetches_by_address_, prefetches_into_l2_, tables_skip_l1_;
  Hierarchy caches_;
  std::vector<Core> cores_;
  std::optional<Sets> itlb_;
  // Under LRU, a fetch from the same line as the last changes nothing. Else this is 0.
  std::uint64_t same_fetch_mask_ = 0;
  void (Engine::*replay_)();

  // Of the batch at hand.
  std::span<const Access> accesses_;
  Tally* tally_ = nullptr;
  std::vector<Prefetch>* prefetches_ = nullptr;
  std::size_t prefetches_settled_ = 0;  // whose source the L3 has confirmed
  Core* core_ = nullptr;
  std::vector<std::uint64_t> physical_;
  std::vector<Outcome> outcomes_;
  std::vector<Lookup> lookups_;
  std::vector<Errand> errands_;
  const Errand* next_errand_ = nullptr;
};

}  // namespace heapline::sim
