#include "sim/engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "hwmodel/host_memory.hpp"

namespace heapline::sim {
namespace {

// An arena's views all lie within this many spans of its origin.
constexpr std::uint64_t most_views = 8;

Sets::Shape shape_of(const Tlb& tlb) { return {tlb.sets(), tlb.ways.value, tlb.policy}; }

AddressSpace in_translated_pages(const Machine& machine, AddressSpace space) {
  space.page = translated_page(machine, space.page);
  return space;
}

// The end of the physical addresses.
Bytes memory_with_tables(const Machine& machine, const AddressSpace& space) {
  const Bytes memory = PageMap(space, machine.page_frames.value, 0).memory();
  return machine.walks.read_tables ? PageTables(memory, machine.page_frames.value, 0).end()
                                   : memory;
}

std::uint64_t& count_of(SiteTally& site, AccessKind kind, std::size_t caches_missed,
                        std::size_t tlbs_missed) {
  return site.outcomes[static_cast<std::size_t>(kind)][caches_missed][tlbs_missed];
}

// Prefetchers that don't cross pages need no translation.
std::uint64_t in_same_page(std::uint64_t physical, LineNumber line) {
  return (physical & ~std::uint64_t{4095}) | (offset_of(line) & 4095);
}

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

Bytes memory_of_engine(const Machine& machine, std::size_t cores) {
  Bytes memory;
  for (const auto& [name, member] : cache_levels) {
    const std::optional<Cache>& cache = machine.*member;
    if (cache) memory += CacheLevel::memory_for(*cache, cores);
  }
  for (const Tlb& tlb : tlbs_for(machine, 4_KiB)) memory += shape_of(tlb).memory() * cores;
  return memory;
}

Bytes require_room_for_engine(const Machine& machine, const AddressSpace& space,
                              std::size_t cores) {
  // Tables that don't fit would not fail to be allocated, but get the process killed.
  if (const Bytes needed = memory_of_engine(machine, cores); needed >= 32_MiB) {
    if (const auto shortage = memory_shortage(needed, available_memory()))
      throw Unavailable("the machine model " + *shortage, "use smaller caches, or fewer threads");
  }
  const Bytes memory = memory_with_tables(machine, space);
  for (const auto& [name, member] : cache_levels) {
    const std::optional<Cache>& cache = machine.*member;
    if (!cache || (member == &Machine::l1i && space.code.size == 0_B)) continue;
    const Bytes reach = cache->line.value * shape_of(*cache).key_limit();
    if (memory < reach) continue;
    throw Unavailable(fmt::format("the simulator holds less than {} with {} lines",
                                  format_size(reach), format_size(cache->line.value)),
                      "use a smaller heap");
  }
  return memory;
}

Engine::Engine(const Machine& machine, const AddressSpace& space, std::size_t cores,
               std::uint64_t seed, VectorPath path)
    : space_(space),
      page_shift_(std::countr_zero(translated_page(machine, space.page).count())),
      pages_(in_translated_pages(machine, space), machine.page_frames.value, seed),
      tables_(pages_.memory(), machine.page_frames.value, seed),
      prefetches_by_address_(machine.prefetchers.next_line || machine.prefetchers.stride > 0),
      prefetches_into_l2_(
          (machine.prefetchers.adjacent_line != Adjacent::none || machine.prefetchers.stream > 0) &&
          machine.l2 && machine.l2->inclusion != Inclusion::victim),
      tables_skip_l1_(machine.walks.skip_l1),
      caches_(machine, require_room_for_engine(machine, space, cores), cores, space.code.size > 0_B,
              seed),
      replay_(best_replay(path)) {
  if (space.code.size > 0_B && machine.itlb) itlb_.emplace(shape_of(*machine.itlb), seed);
  if (machine.l1i && machine.l1i->policy.kind == Policy::Kind::lru &&
      (!machine.itlb || machine.itlb->policy.kind == Policy::Kind::lru))
    same_fetch_mask_ = -std::min(machine.l1i->line.value, 4_KiB).count();
  const std::vector<Tlb> tlbs = tlbs_for(machine, space.page);
  const std::uint64_t highest_page = most_views * space.view_span.count() >> page_shift_;
  while (cores_.size() < cores) {
    Core& core = cores_.emplace_back(Core{{}, {}, {}, CorePrefetchers(machine.prefetchers)});
    if (!tlbs.empty()) core.dtlb.emplace(shape_of(tlbs[0]), ++seed, highest_page);
    if (tlbs.size() > 1)
      core.stlb.emplace(shape_of(tlbs[1]), ++seed, std::max(highest_page, PageWalker::highest_key));
    if (machine.walks.read_tables) core.walker.emplace(machine.walks, space, tables_);
  }
}

auto Engine::best_replay([[maybe_unused]] VectorPath path) const -> void (Engine::*)() {
#if defined(__x86_64__)
  const bool lone = caches_.is_lone_core();
  if (path == VectorPath::avx2 && caches_.vectors_near() == 1)
    return lone ? &Engine::replay_given<Given<Avx2Rows, true, 1>>
                : &Engine::replay_given<Given<Avx2Rows, false, 1>>;
  if (path == VectorPath::avx2 && lone)
    return caches_.vectors_near() == 2 ? &Engine::replay_given<Given<Avx2Rows, true, 2>>
                                       : &Engine::replay_given<Given<Avx2Rows, true>>;
  if (path == VectorPath::avx2) return &Engine::replay_given<Given<Avx2Rows>>;
#endif
  return &Engine::replay_given<Given<PortableRows>>;
}

template <class G>
void Engine::look_up_wishes(const Wishes* wishes, std::size_t number) {
  for (const LineNumber line : *wishes) {
    const std::uint64_t offset = sim::offset_of(line);
    if (offset >= most_views * space_.view_span.count()) continue;
    const std::uint64_t page = offset >> page_shift_;
    const bool missed = page != offset_of(accesses_[number]) >> page_shift_ && core_->dtlb &&
                        !core_->dtlb->hits<G>(static_cast<std::uint32_t>(page));
    lookups_.push_back({turn_after(number), offset, missed});
  }
}

template <class G, Known known, bool has_one_list>
void Engine::look_up_all(std::size_t first, std::size_t end) {
  const Access* const accesses = accesses_.data();
  Sets* const dtlb = core_->dtlb ? &*core_->dtlb : nullptr;
  CorePrefetchers& prefetchers = core_->prefetchers;
  const bool prefetches = prefetches_by_address_;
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
                     : (known.vectors != 0 || dtlb != nullptr) && !dtlb->hits<G, known>(page))
      lookups_.push_back({turn_before(access - accesses), offset, true});
    if (!prefetches) continue;
    prefetchers.see_address(*access, offset, wishes);
    if (wishes.empty()) [[likely]]
      continue;
    G::template apart<&Engine::look_up_wishes<G>>(this, &wishes, access - accesses);
    wishes.clear();
    last_page = none;
  }
}

template <class G, Known known>
void Engine::translate_all() {
  Sets* const stlb = core_->stlb ? &*core_->stlb : nullptr;
  const bool has_stlb = known.vectors != 0 || stlb != nullptr;
  for (const auto& [turn, offset, missed] : lookups_) {
    const auto page = static_cast<std::uint32_t>(offset >> page_shift_);
    const bool walks =
        missed && !(has_stlb && stlb->touch<G, known>(stlb->place_of<known>(page)).hit);
    if (walks && core_->walker) {
      core_->walker->walk<G, known>(offset, stlb, [&, turn = turn](std::uint64_t entry) {
        errands_.push_back({turn, entry});
      });
    }
    if (const std::size_t number = turn / 2; turn == turn_before(number)) {
      outcomes_[number].tlbs_missed = walks && has_stlb ? 2 : 1;
      outcomes_[number].walked = walks;
    } else {
      errands_.push_back({turn, pages_.physical(offset), line_at(offset)});
    }
  }
}

template <class G>
void Engine::look_up_and_translate(std::size_t first, std::size_t end) {
  constexpr Known any{}, narrow{1, false, false}, wide{2, false, false};
  const auto vectors_of = [](const std::optional<Sets>& tlb) {
    return tlb && !tlb->known().may_divide ? tlb->known().vectors : 0;
  };
  lookups_.clear();
  errands_.clear();
  if (core_->dtlb && core_->dtlb->is_one_list()) {
    G::template apart<&Engine::look_up_all<G, any, true>>(this, first, end);
  } else if (vectors_of(core_->dtlb) == 1) {
    G::template apart<&Engine::look_up_all<G, narrow, false>>(this, first, end);
  } else {
    G::template apart<&Engine::look_up_all<G, any, false>>(this, first, end);
  }
  switch (vectors_of(core_->stlb)) {
    case 1: G::template apart<&Engine::translate_all<G, narrow>>(this); break;
    case 2: G::template apart<&Engine::translate_all<G, wide>>(this); break;
    default: G::template apart<&Engine::translate_all<G, any>>(this);
  }
  errands_.push_back({std::numeric_limits<Turn>::max(), 0});
  next_errand_ = errands_.data();
}

void Engine::note_prefetch(const Request& request, LineNumber line, std::size_t into,
                           std::size_t source) {
  ++site_of(request.number).prefetches[into];
  if (prefetches_ == nullptr) [[likely]]
    return;
  prefetches_->push_back({request.number, static_cast<std::uint8_t>(into),
                          static_cast<std::uint8_t>(source),
                          space_.origin + Bytes{sim::offset_of(line)}});
}

// Of a line that has missed the L1.
template <class G>
void Engine::show_l2(const Request& cause, LineNumber line, std::size_t source) {
  if (!prefetches_into_l2_) return;
  Wishes wishes;
  core_->prefetchers.see_at_l2(line, source > 1, wishes);
  for (const LineNumber wished : wishes) {
    Request request{cause.number, Purpose::prefetch, in_same_page(cause.physical, wished)};
    const std::size_t from = caches_.prefetch<G, 1>(request);
    if (from > 1) note_prefetch(request, wished, 1, from);
  }
}

template <class G>
void Engine::prefetch_into_l1(std::size_t number, LineNumber line, std::uint64_t physical) {
  Request request{static_cast<std::uint32_t>(number), Purpose::prefetch, physical};
  const std::size_t source = caches_.prefetch<G, 0>(request);
  if (source == 0) return;
  site_of(number).l1_prefetches_past_l2 += source > 1 ? 1 : 0;
  note_prefetch(request, line, 0, source);
  show_l2<G>(request, line, source);
}

template <class G>
void Engine::run_errands(Turn turn) {
  const auto number = static_cast<std::uint32_t>(turn / 2);
  const bool is_for_access = turn == turn_before(number);
  SiteTally& site = site_of(number);
  for (; next_errand_->turn == turn; ++next_errand_) {
    const Errand& errand = *next_errand_;
    if (errand.prefetched != Errand::reads_table) {
      G::template apart<&Engine::prefetch_into_l1<G>>(this, number, errand.prefetched,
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
void Engine::serve_past_l1(std::size_t number, Touch touch) {
  Request request{static_cast<std::uint32_t>(number), Purpose::access, physical_[number]};
  const Access& access = accesses_[number];
  const std::size_t source = caches_.read_on<G, 0>(request, touch);
  if (caches_.stores_invalidate() && access.kind == AccessKind::store)
    caches_.invalidate_copies<G>(request);
  Outcome& outcome = outcomes_[number];
  outcome.caches_missed = static_cast<std::uint8_t>(source);
  SiteTally& site = site_of(number);
  ++count_of(site, access.kind, source, outcome.tlbs_missed);
  if (!G::lone_core && request.cause != Sharing::none) {
    outcome.sharing = request.cause;
    ++(request.cause == Sharing::true_sharing ? site.true_sharing : site.false_sharing);
  }
  const std::uint64_t offset = offset_of(access);
  if (source == 0) return core_->prefetchers.see_l1_hit<G>(offset);
  show_l2<G>(request, line_at(offset), source);
  Wishes wishes;
  core_->prefetchers.see_l1_miss<G>(access, offset, wishes);
  if (wishes.empty()) return;
  G::template apart<&Engine::run_errands<G>>(this, turn_after(number));
  for (const LineNumber line : wishes) {
    G::template apart<&Engine::prefetch_into_l1<G>>(this, number, line,
                                                    in_same_page(request.physical, line));
  }
}

template <class G>
std::size_t Engine::serve_code(std::size_t number, std::size_t end) {
  if (accesses_[number].kind == AccessKind::flush) {
    G::template apart<&Engine::catch_up<G>>(this);
    caches_.flush<G>(physical_[number]);
    return number + 1;
  }
  for (Address last_line; number < end && accesses_[number].kind == AccessKind::fetch; ++number) {
    const Access& access = accesses_[number];
    Outcome& outcome = outcomes_[number];
    const Address line{access.address.value() & same_fetch_mask_};
    if (std::exchange(last_line, line) != line || !line) {
      const Address written_at = space_.code.writable + (access.address - space_.code.executable);
      Request request{static_cast<std::uint32_t>(number), Purpose::access,
                      pages_.physical((written_at - space_.origin).count())};
      const auto page = static_cast<std::uint32_t>(offset_of(access) >> page_shift_);
      outcome.caches_missed = static_cast<std::uint8_t>(caches_.read_code<G>(request));
      outcome.tlbs_missed = itlb_ && !itlb_->hits<G>(page) ? 1 : 0;
    }
    ++count_of(site_of(number), AccessKind::fetch, outcome.caches_missed, outcome.tlbs_missed);
    if (caches_.must_catch_up()) G::template apart<&Engine::catch_up<G>>(this);
  }
  return number;
}

// Reads that were taken to hit the L3 are counted again if they did not.
template <class G>
void Engine::catch_up() {
  if constexpr (G::lone_core) {
    if (G::at(2).vectors == 0 && caches_.vectors_far() == 2)
      return G::template apart<&Engine::catch_up<typename G::template WithFar<2>>>(this);
    caches_.catch_up<G>([&](std::uint32_t number, Purpose purpose, bool hit) {
      if (purpose == Purpose::prefetch && prefetches_ != nullptr) {
        while ((*prefetches_)[prefetches_settled_].from_level < 2) ++prefetches_settled_;
        (*prefetches_)[prefetches_settled_++].from_level = hit ? 2 : 3;
      }
      if (hit || purpose == Purpose::prefetch) return;
      const auto move_on = [](auto& from, auto& to) { --from, ++to; };
      SiteTally& site = site_of(number);
      Outcome& outcome = outcomes_[number];
      if (purpose == Purpose::access) {
        outcome.caches_missed = 3;
        return move_on(count_of(site, accesses_[number].kind, 2, outcome.tlbs_missed),
                       count_of(site, accesses_[number].kind, 3, outcome.tlbs_missed));
      }
      move_on(site.table_reads[2], site.table_reads[3]);
      if (purpose == Purpose::walk) move_on(outcome.table_reads[2], outcome.table_reads[3]);
    });
  }
}

template <class G>
void Engine::serve_all(std::size_t first, std::size_t end) {
  const Access* const accesses = accesses_.data();
  const std::uint64_t* const physical = physical_.data();
  const Outcome* const outcomes = outcomes_.data();
  Tally& tally = *tally_;
  CorePrefetchers& prefetchers = core_->prefetchers;
  Turn next_errand = next_errand_->turn;
  // Twice the line that the last access hit, plus one if it is known to be dirty. Under LRU
  // another hit on it changes nothing.
  constexpr std::uint64_t none = ~std::uint64_t{0};
  std::uint64_t newest = none;
  for (std::size_t i = first; i < end; ++i) {
    const Access& access = accesses[i];
    const bool stores = access.kind == AccessKind::store;
    const std::uint64_t line = physical[i] / 64 * 2 + (stores ? 1 : 0);
    if (access.kind > AccessKind::store) [[unlikely]] {
      newest = none;
      i = G::template apart<&Engine::serve_code<G>>(this, i, end) - 1;
      continue;
    }
    const bool has_errands = next_errand <= turn_after(i);
    if (G::lone_core && G::at(0).vectors != 0 && line == newest && !has_errands) {
      ++count_of(tally[access.site.number()], access.kind, 0, outcomes[i].tlbs_missed);
      continue;
    }
    newest = line;
    if (next_errand == turn_before(i)) [[unlikely]]
      G::template apart<&Engine::run_errands<G>>(this, turn_before(i));
    const Touch touch = caches_.touch_l1<G>(physical[i], stores);
    if (touch.hit && caches_.hit_is_all<G>(physical[i], stores)) {
      ++count_of(tally[access.site.number()], access.kind, 0, outcomes[i].tlbs_missed);
      prefetchers.see_l1_hit<G>(offset_of(access));
      if (!has_errands) [[likely]]
        continue;
    } else {
      G::template apart<&Engine::serve_past_l1<G>>(this, i, touch);
    }
    if (next_errand_->turn == turn_after(i))
      G::template apart<&Engine::run_errands<G>>(this, turn_after(i));
    newest = none;
    next_errand = next_errand_->turn;
    if (caches_.must_catch_up()) G::template apart<&Engine::catch_up<G>>(this);
  }
}

void Engine::find_frames() { pages_.physical(accesses_, space_.origin, physical_.data()); }

template <class G>
void Engine::replay_given() {
  using Any = Given<typename G::Rows>;  // the first pass gains nothing from more
  Any::template apart<&Engine::find_frames>(this);
  for (std::size_t first = 0, end = 0; first < accesses_.size(); first = end) {
    const std::uint8_t thread = accesses_[first].thread;
    end = cores_.size() == 1 ? accesses_.size() : first + 1;
    while (end < accesses_.size() && accesses_[end].thread == thread) ++end;
    core_ = &cores_[thread];
    caches_.select(thread);
    look_up_and_translate<Any>(first, end);
    G::template apart<&Engine::serve_all<G>>(this, first, end);
  }
  G::template apart<&Engine::catch_up<G>>(this);
}

void Engine::replay(std::span<const Access> accesses, Tally& tally,
                    std::vector<Prefetch>* prefetches) {
  accesses_ = accesses;
  tally_ = &tally;
  prefetches_ = prefetches;
  prefetches_settled_ = prefetches != nullptr ? prefetches->size() : 0;
  physical_.resize(accesses.size());
  outcomes_.resize(accesses.size());
  if (accesses.empty()) return;
  std::memset(static_cast<void*>(outcomes_.data()), 0, sizeof(Outcome) * outcomes_.size());
  caches_.begin(accesses, tally);
  (this->*replay_)();
  caches_.finish();
}

}  // namespace heapline::sim
