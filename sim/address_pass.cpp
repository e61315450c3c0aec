#include "sim/address_pass.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace heapline::sim {
namespace {

// An arena's views all lie within this many spans of its origin.
constexpr std::uint64_t most_views = 8;

}  // namespace

Bytes translated_page(const Machine& machine, Bytes page) {
  return machine.walks.host_pages == HostPages::small ? 4_KiB : page;
}

std::vector<Tlb> tlbs_for(const Machine& machine, Bytes page) {
  const bool huge = translated_page(machine, page) > 4_KiB;
  std::vector<Tlb> tlbs;
  for (const auto& tlb : {huge && machine.dtlb_2m ? machine.dtlb_2m : machine.dtlb,
                          huge && machine.stlb_2m ? machine.stlb_2m : machine.stlb}) {
    if (!tlb) break;
    tlbs.push_back(*tlb);
  }
  return tlbs;
}

Sets::Shape shape_of(const Tlb& tlb) { return {tlb.sets(), tlb.ways.value, tlb.policy}; }

PageMap page_map_for(const Machine& machine, AddressSpace space, std::uint64_t seed) {
  space.page = translated_page(machine, space.page);
  return {space, machine.page_frames.value, seed};
}

AddressPass::AddressPass(const Machine& machine, const AddressSpace& space, std::size_t cores,
                         std::uint64_t seed, VectorPath path)
    : space_(space),
      page_shift_(std::countr_zero(translated_page(machine, space.page).count())),
      pages_(page_map_for(machine, space, seed)),
      path_(path) {
  const PageTables tables(pages_.memory(), machine.page_frames.value, seed);
  const std::vector<Tlb> tlbs = tlbs_for(machine, space.page);
  const std::uint64_t highest_page = most_views * space.view_span.count() >> page_shift_;
  while (cores_.size() < cores) {
    Core& core = cores_.emplace_back(Core{{}, {}, {}, AddressPrefetchers(machine.prefetchers)});
    if (!tlbs.empty()) core.dtlb.emplace(shape_of(tlbs[0]), ++seed, highest_page);
    if (tlbs.size() > 1)
      core.stlb.emplace(shape_of(tlbs[1]), ++seed, std::max(highest_page, PageWalker::highest_key));
    if (machine.walks.read_tables) core.walker.emplace(machine.walks, space, tables);
  }
}

template <class Rows>
void AddressPass::look_up_wishes(const Wishes* wishes, std::size_t number) {
  for (const LineNumber line : *wishes) {
    const std::uint64_t offset = offset_of(line);
    if (offset >= most_views * space_.view_span.count()) continue;
    const std::uint64_t page = offset >> page_shift_;
    const bool missed = page != space_.offset_of(batch_->accesses[number].address) >> page_shift_ &&
                        core_->dtlb && !core_->dtlb->hits<Rows>(static_cast<std::uint32_t>(page));
    lookups_.push_back({turn_after(number), offset, missed});
  }
}

template <class Rows, Known known, bool has_one_list>
void AddressPass::look_up_all(std::size_t first, std::size_t end) {
  const Access* const accesses = batch_->accesses.data();
  Sets* const dtlb = core_->dtlb ? &*core_->dtlb : nullptr;
  AddressPrefetchers& prefetchers = core_->prefetchers;
  const Address origin = space_.origin;
  const unsigned page_shift = page_shift_;
  constexpr std::uint64_t none = ~std::uint64_t{0};
  std::uint64_t last_page = none;
  Wishes wishes;
  for (const Access* access = accesses + first; access != accesses + end; ++access) {
    if (access->kind > AccessKind::store) [[unlikely]]
      continue;
    const std::uint64_t offset = (access->address - origin).count();
    const auto page = static_cast<std::uint32_t>(offset >> page_shift);
    if (has_one_list ? std::exchange(last_page, page) != page && !dtlb->hits_in_one_list(page)
                     : (known.vectors != 0 || dtlb != nullptr) && !dtlb->hits<Rows, known>(page))
      lookups_.push_back({turn_before(access - accesses), offset, true});
    prefetchers.see(*access, offset, wishes);
    if (wishes.empty()) [[likely]]
      continue;
    Rows::template apart<&AddressPass::look_up_wishes<Rows>>(this, &wishes, access - accesses);
    wishes.clear();
    last_page = none;
  }
}

template <class Rows, Known known>
void AddressPass::translate_all() {
  Sets* const stlb = core_->stlb ? &*core_->stlb : nullptr;
  const bool has_stlb = known.vectors != 0 || stlb != nullptr;
  for (const Lookup& lookup : lookups_) {
    const Turn turn = lookup.turn;
    const std::uint64_t offset = lookup.offset;
    const auto page = static_cast<std::uint32_t>(offset >> page_shift_);
    const bool walks =
        lookup.missed && !(has_stlb && stlb->touch<Rows, known>(stlb->place_of<known>(page)).hit);
    if (walks && core_->walker) {
      core_->walker->walk<Rows, known>(
          offset, stlb, [&](std::uint64_t entry) { batch_->errands.push_back({turn, entry}); });
    }
    if (const std::size_t number = turn / 2; turn == turn_before(number)) {
      batch_->outcomes[number].tlbs_missed = walks && has_stlb ? 2 : 1;
      batch_->outcomes[number].walked = walks;
    } else {
      batch_->errands.push_back({turn, pages_.physical(offset), line_at(offset)});
    }
  }
}

template <class Rows>
void AddressPass::look_up_and_translate(std::size_t first, std::size_t end) {
  constexpr Known any{}, narrow{1, false, false}, wide{2, false, false};
  const auto vectors_of = [](const std::optional<Sets>& tlb) {
    return tlb && !tlb->known().may_divide ? tlb->known().vectors : 0;
  };
  lookups_.clear();
  if (core_->dtlb && core_->dtlb->is_one_list()) {
    Rows::template apart<&AddressPass::look_up_all<Rows, any, true>>(this, first, end);
  } else if (vectors_of(core_->dtlb) == 1) {
    Rows::template apart<&AddressPass::look_up_all<Rows, narrow, false>>(this, first, end);
  } else {
    Rows::template apart<&AddressPass::look_up_all<Rows, any, false>>(this, first, end);
  }
  switch (vectors_of(core_->stlb)) {
    case 1: Rows::template apart<&AddressPass::translate_all<Rows, narrow>>(this); break;
    case 2: Rows::template apart<&AddressPass::translate_all<Rows, wide>>(this); break;
    default: Rows::template apart<&AddressPass::translate_all<Rows, any>>(this);
  }
}

template <class Rows>
void AddressPass::run_with() {
  pages_.physical(batch_->accesses, space_.origin, batch_->physical.data());
  batch_->for_each_run(cores_.size(), [&](std::size_t core, std::size_t first, std::size_t end) {
    core_ = &cores_[core];
    look_up_and_translate<Rows>(first, end);
  });
}

void AddressPass::run(Batch& batch) {
  batch_ = &batch;
  batch.physical.resize(batch.accesses.size());
  batch.outcomes.resize(batch.accesses.size());
  if (!batch.outcomes.empty())
    std::memset(static_cast<void*>(batch.outcomes.data()), 0,
                sizeof(Outcome) * batch.outcomes.size());
  batch.errands.clear();
  with_rows(path_, [&]<class Rows>() { Rows::template apart<&AddressPass::run_with<Rows>>(this); });
  batch.errands.push_back({std::numeric_limits<Turn>::max(), 0});
}

}  // namespace heapline::sim
