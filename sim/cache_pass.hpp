#pragma once

#include <optional>
#include <vector>

#include "sim/address_pass.hpp"
#include "sim/caches/hierarchy.hpp"

namespace heapline::sim {

// The engine's second pass: the caches, the prefetchers that go by their misses, instruction fetch,
// and the counts.
class CachePass {
 public:
  // `memory` is the end of the physical addresses.
  CachePass(const Machine& machine, const AddressSpace& space, Bytes memory, std::size_t cores,
            std::uint64_t seed, VectorPath path);

  // Completes the outcomes of a batch that has been through the first pass. Appends the lines that
  // prefetchers brought in to `prefetches`, unless that is null.
  void run(Batch& batch, Tally& tally, std::vector<Prefetch>* prefetches);
  void untrain_prefetchers() {
    for (MissPrefetchers& own : prefetchers_by_core_) own.forget();
  }
  Hierarchy& caches() { return caches_; }

 private:
  using Run = void (CachePass::*)();

  [[nodiscard]] Run fastest_run(VectorPath path) const;

  // `G` is a Given.
  template <class G>
  void run_given();
  template <class G>
  void serve_all(std::size_t first, std::size_t end);
  template <class G>
  std::size_t serve_hits(std::size_t first, std::size_t end, Touch& touch);
  template <class G>
  void serve_past_l1(std::size_t number, Touch touch);
  template <class G>
  std::size_t serve_code(std::size_t number, std::size_t end);  // gives the next to serve
  template <class G>
  void run_errands(Turn turn);
  template <class G>
  void prefetch_into_l1(std::size_t number, LineNumber line, std::uint64_t physical);
  template <class G>
  void show_l2(const Request& cause, LineNumber line, std::size_t source);
  template <class G>
  void catch_up();
  void settle_read(std::uint32_t number, Purpose purpose, bool hit);
  void note_prefetch(const Request& request, LineNumber line, std::size_t into, std::size_t source);

  AddressSpace space_;
  unsigned page_shift_;
  PageMap pages_;
  bool prefetches_into_l2_, tables_skip_l1_;
  std::vector<MissPrefetchers> prefetchers_by_core_;
  std::optional<Sets> itlb_;

  // Of the batch at hand.
  const Batch* batch_ = nullptr;
  std::span<const Access> accesses_;
  std::span<const std::uint64_t> physical_;
  std::span<Outcome> outcomes_;
  const Errand* next_errand_ = nullptr;
  Tally* tally_ = nullptr;
  std::vector<Prefetch>* prefetches_ = nullptr;
  std::size_t prefetches_settled_ = 0;  // whose source the L3 has confirmed
  MissPrefetchers* prefetchers_ = nullptr;

  Hierarchy caches_;
  Run run_;
};

}  // namespace heapline::sim
