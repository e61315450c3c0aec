#pragma once

#include <optional>
#include <vector>

#include "sim/batch.hpp"
#include "sim/prefetch/core_prefetchers.hpp"
#include "sim/translation/page_walker.hpp"

namespace heapline::sim {

// What one TLB entry covers: the smaller of the guest's and the host's page.
Bytes translated_page(const Machine& machine, Bytes page);

// The TLBs that serve a heap with pages of this size, first level first.
std::vector<Tlb> tlbs_for(const Machine& machine, Bytes page);

Sets::Shape shape_of(const Tlb& tlb);
PageMap page_map_for(const Machine& machine, AddressSpace space, std::uint64_t seed);

// The engine's first pass: all that goes by addresses alone. That is page frames, the TLBs for
// data, walks and some prefetchers. What they read of the caches is left as errands.
class AddressPass {
 public:
  AddressPass(const Machine& machine, const AddressSpace& space, std::size_t cores,
              std::uint64_t seed, VectorPath path);

  // Fills in the rest of the batch, from its accesses.
  void run(Batch& batch);

 private:
  struct Core {
    std::optional<Sets> dtlb, stlb;
    std::optional<PageWalker> walker;
    AddressPrefetchers prefetchers;
  };

  // What the first-level TLB leaves to do: a page that missed it, a prefetch, or both.
  struct Lookup {
    Turn turn;
    std::uint64_t offset;
    bool missed;
  };

  template <class Rows>
  void run_with();
  // These take accesses of one core.
  template <class Rows>
  void look_up_and_translate(std::size_t first, std::size_t end);
  template <class Rows, Known known, bool has_one_list>
  void look_up_all(std::size_t first, std::size_t end);
  template <class Rows>
  void look_up_wishes(const Wishes* wishes, std::size_t number);
  template <class Rows, Known known>
  void translate_all();

  AddressSpace space_;
  unsigned page_shift_;
  PageMap pages_;
  VectorPath path_;
  std::vector<Core> cores_;

  Batch* batch_ = nullptr;
  Core* core_ = nullptr;
  std::vector<Lookup> lookups_;
};

}  // namespace heapline::sim
