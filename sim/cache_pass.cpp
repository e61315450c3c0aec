#include "sim/cache_pass.hpp"

#include <algorithm>

namespace heapline::sim {
namespace {

std::uint64_t& count_of(SiteTally& site, AccessKind kind, std::size_t caches_missed,
                        std::size_t tlbs_missed) {
  return site.outcomes[static_cast<std::size_t>(kind)][caches_missed][tlbs_missed];
}

// Prefetchers that don't cross pages need no translation.
std::uint64_t in_same_page(std::uint64_t physical, LineNumber line) {
  return (physical & ~std::uint64_t{4095}) | (offset_of(line) & 4095);
}

}  // namespace

CachePass::CachePass(const Machine& machine, const AddressSpace& space, Bytes memory,
                     std::size_t cores, std::uint64_t seed, VectorPath path)
    : space_(space),
      page_shift_(std::countr_zero(translated_page(machine, space.page).count())),
      pages_(page_map_for(machine, space, seed)),
      prefetches_into_l2_(
          (machine.prefetchers.adjacent_line != Adjacent::none || machine.prefetchers.stream > 0) &&
          machine.l2 && machine.l2->inclusion != Inclusion::victim),
      tables_skip_l1_(machine.walks.skip_l1),
      prefetchers_by_core_(cores, MissPrefetchers(machine.prefetchers)),
      caches_(machine, memory, cores, space.code.size > 0_B, seed),
      run_(fastest_run(path)) {
  if (space.code.size > 0_B && machine.itlb) itlb_.emplace(shape_of(*machine.itlb), seed);
}

CachePass::Run CachePass::fastest_run([[maybe_unused]] VectorPath path) const {
#if defined(__x86_64__)
  const bool lone = caches_.is_lone_core();
  if (path == VectorPath::avx2 && caches_.vectors_near() == 1)
    return lone ? &CachePass::run_given<Given<Avx2Rows, true, 1>>
                : &CachePass::run_given<Given<Avx2Rows, false, 1>>;
  if (path == VectorPath::avx2 && lone)
    return caches_.vectors_near() == 2 ? &CachePass::run_given<Given<Avx2Rows, true, 2>>
                                       : &CachePass::run_given<Given<Avx2Rows, true>>;
  if (path == VectorPath::avx2) return &CachePass::run_given<Given<Avx2Rows>>;
#endif
  return &CachePass::run_given<Given<PortableRows>>;
}

void CachePass::note_prefetch(const Request& request, LineNumber line, std::size_t into,
                              std::size_t source) {
  ++caches_.site_of(request.number).prefetches[into];
  if (prefetches_ == nullptr) [[likely]]
    return;
  prefetches_->push_back({request.number, static_cast<std::uint8_t>(into),
                          static_cast<std::uint8_t>(source),
                          space_.origin + Bytes{offset_of(line)}});
}

// Of a line that has missed the L1.
template <class G>
void CachePass::show_l2(const Request& cause, LineNumber line, std::size_t source) {
  if (!prefetches_into_l2_) return;
  Wishes wishes;
  prefetchers_->see_at_l2(line, source > 1, wishes);
  for (const LineNumber wished : wishes) {
    Request request{cause.number, Purpose::prefetch, in_same_page(cause.physical, wished)};
    const std::size_t from = caches_.prefetch<G, 1>(request);
    if (from > 1) note_prefetch(request, wished, 1, from);
  }
}

template <class G>
void CachePass::prefetch_into_l1(std::size_t number, LineNumber line, std::uint64_t physical) {
  Request request{static_cast<std::uint32_t>(number), Purpose::prefetch, physical};
  const std::size_t source = caches_.prefetch<G, 0>(request);
  if (source == 0) return;
  caches_.site_of(number).l1_prefetches_past_l2 += source > 1 ? 1 : 0;
  note_prefetch(request, line, 0, source);
  show_l2<G>(request, line, source);
}

template <class G>
void CachePass::run_errands(Turn turn) {
  const auto number = static_cast<std::uint32_t>(turn / 2);
  const bool is_for_access = turn == turn_before(number);
  SiteTally& site = caches_.site_of(number);
  for (; next_errand_->turn == turn; ++next_errand_) {
    const Errand& errand = *next_errand_;
    if (errand.prefetched != Errand::reads_table) {
      G::template apart<&CachePass::prefetch_into_l1<G>>(this, number, errand.prefetched,
                                                         errand.physical);
      continue;
    }
    Request request{number, is_for_access ? Purpose::walk : Purpose::walk_for_prefetch,
                    errand.physical};
    const std::size_t source =
        tables_skip_l1_ ? caches_.read<G, 1>(request) : caches_.read<G, 0>(request);
    if (is_for_access) ++outcomes_[number].table_reads[source];
    ++site.table_reads[source];
    if (!tables_skip_l1_ && source > 0) ++site.table_l1_fills;
  }
}

template <class G>
void CachePass::serve_past_l1(std::size_t number, Touch touch) {
  Request request{static_cast<std::uint32_t>(number), Purpose::access, physical_[number]};
  const Access& access = accesses_[number];
  const std::size_t source = caches_.read_on<G, 0>(request, touch);
  if (caches_.stores_invalidate() && access.kind == AccessKind::store)
    caches_.invalidate_copies<G>(request);
  Outcome& outcome = outcomes_[number];
  outcome.caches_missed = static_cast<std::uint8_t>(source);
  SiteTally& site = caches_.site_of(number);
  ++count_of(site, access.kind, source, outcome.tlbs_missed);
  if (!G::lone_core && request.cause != Sharing::none) {
    outcome.sharing = request.cause;
    ++(request.cause == Sharing::true_sharing ? site.true_sharing : site.false_sharing);
  }
  const std::uint64_t offset = space_.offset_of(access.address);
  if (source == 0) return prefetchers_->see_l1_hit<G>(offset);
  show_l2<G>(request, line_at(offset), source);
  Wishes wishes;
  prefetchers_->see_l1_miss<G>(access, offset, wishes);
  if (wishes.empty()) return;
  G::template apart<&CachePass::run_errands<G>>(this, turn_after(number));
  for (const LineNumber line : wishes) {
    G::template apart<&CachePass::prefetch_into_l1<G>>(this, number, line,
                                                       in_same_page(request.physical, line));
  }
}

template <class G>
std::size_t CachePass::serve_code(std::size_t number, std::size_t end) {
  if (accesses_[number].kind == AccessKind::flush) {
    G::template apart<&CachePass::catch_up<G>>(this);
    caches_.flush<G>(physical_[number]);
    return number + 1;
  }
  for (; number < end && accesses_[number].kind == AccessKind::fetch; ++number) {
    const Address address = accesses_[number].address;
    Outcome& outcome = outcomes_[number];
    Request request{static_cast<std::uint32_t>(number), Purpose::access,
                    pages_.physical(space_.offset_of(space_.written_at(address)))};
    const auto page = static_cast<std::uint32_t>(space_.offset_of(address) >> page_shift_);
    outcome.caches_missed = static_cast<std::uint8_t>(caches_.read_code<G>(request));
    outcome.tlbs_missed = itlb_ && !itlb_->hits<G>(page) ? 1 : 0;
    ++count_of(caches_.site_of(number), AccessKind::fetch, outcome.caches_missed,
               outcome.tlbs_missed);
    if (caches_.must_catch_up()) G::template apart<&CachePass::catch_up<G>>(this);
  }
  return number;
}

// It was taken to hit the L3, and is counted again if it did not.
void CachePass::settle_read(std::uint32_t number, Purpose purpose, bool hit) {
  if (purpose == Purpose::prefetch && prefetches_ != nullptr) {
    while ((*prefetches_)[prefetches_settled_].from_level < 2) ++prefetches_settled_;
    (*prefetches_)[prefetches_settled_++].from_level = hit ? 2 : 3;
  }
  if (hit || purpose == Purpose::prefetch) return;
  const auto move_on = [](auto& from, auto& to) { --from, ++to; };
  SiteTally& site = caches_.site_of(number);
  Outcome& outcome = outcomes_[number];
  if (purpose == Purpose::access) {
    outcome.caches_missed = 3;
    return move_on(count_of(site, accesses_[number].kind, 2, outcome.tlbs_missed),
                   count_of(site, accesses_[number].kind, 3, outcome.tlbs_missed));
  }
  move_on(site.table_reads[2], site.table_reads[3]);
  if (purpose == Purpose::walk) move_on(outcome.table_reads[2], outcome.table_reads[3]);
}

template <class G>
void CachePass::catch_up() {
  if constexpr (G::lone_core) {
    if (G::at(2).vectors == 0 && caches_.vectors_far() == 2)
      return G::template apart<&CachePass::catch_up<typename G::template WithFar<2>>>(this);
    caches_.catch_up<G>([this](auto... read) { this->settle_read(read...); });
  }
}

// Gives the first that needs more than the L1. If that is a load or store, it has had its `touch`.
// The loop calls nothing, and so keeps its registers.
template <class G>
std::size_t CachePass::serve_hits(std::size_t first, std::size_t end, Touch& touch) {
  const Access* const accesses = accesses_.data();
  const std::uint64_t* const physical = physical_.data();
  const Outcome* const outcomes = outcomes_.data();
  Tally& tally = *tally_;
  MissPrefetchers& prefetchers = *prefetchers_;
  for (std::size_t i = first; i < end; ++i) {
    const Access& access = accesses[i];
    const AccessKind kind = access.kind;
    if (kind > AccessKind::store) [[unlikely]]
      return i;
    const bool stores = kind == AccessKind::store;
    const Touch own = caches_.touch_l1<G>(physical[i], stores);
    if (!own.hit || !caches_.hit_is_all<G>(physical[i], stores)) {
      touch = own;
      return i;
    }
    prefetchers.see_l1_hit<G>(space_.offset_of(access.address));
    ++count_of(tally[access.site.number()], kind, 0, outcomes[i].tlbs_missed);
  }
  return end;
}

template <class G>
void CachePass::serve_all(std::size_t first, std::size_t end) {
  for (std::size_t i = first; i < end;) {
    if (next_errand_->turn == turn_before(i))
      G::template apart<&CachePass::run_errands<G>>(this, turn_before(i));
    const std::size_t until_errand = std::min(end, accesses_before(next_errand_->turn));
    Touch touch;
    i = serve_hits<G>(i, until_errand, touch);
    if (i < until_errand && accesses_[i].kind > AccessKind::store) {
      i = G::template apart<&CachePass::serve_code<G>>(this, i, end);
      continue;
    }
    if (i < until_errand) G::template apart<&CachePass::serve_past_l1<G>>(this, i++, touch);
    if (next_errand_->turn == turn_after(i - 1))
      G::template apart<&CachePass::run_errands<G>>(this, turn_after(i - 1));
    if (caches_.must_catch_up()) G::template apart<&CachePass::catch_up<G>>(this);
  }
}

template <class G>
void CachePass::run_given() {
  batch_->for_each_run(prefetchers_by_core_.size(),
                       [&](std::size_t core, std::size_t first, std::size_t end) {
                         prefetchers_ = &prefetchers_by_core_[core];
                         caches_.select(core);
                         G::template apart<&CachePass::serve_all<G>>(this, first, end);
                       });
  G::template apart<&CachePass::catch_up<G>>(this);
}

void CachePass::run(Batch& batch, Tally& tally, std::vector<Prefetch>* prefetches) {
  batch_ = &batch;
  accesses_ = batch.accesses;
  physical_ = batch.physical;
  outcomes_ = batch.outcomes;
  next_errand_ = batch.errands.data();
  tally_ = &tally;
  prefetches_ = prefetches;
  prefetches_settled_ = prefetches != nullptr ? prefetches->size() : 0;
  caches_.begin(accesses_, tally);
  (this->*run_)();
  caches_.finish();
}

}  // namespace heapline::sim
