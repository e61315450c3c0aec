#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "sim/caches/cache_level.hpp"
#include "sim/tally.hpp"

namespace heapline::sim {

// Why a line is read. A walk may be for an access, or for a prefetch that it sets off.
enum class Purpose : std::uint8_t { access, walk, prefetch, walk_for_prefetch };

// A line on its way in, and the access that its traffic is charged to.
struct Request {
  std::uint32_t number;  // in the batch
  Purpose purpose;
  std::uint64_t physical;
  Sharing cause = Sharing::none;  // set if another core's store caused the miss
};

// The caches of all cores: write-back and write-allocate. A miss fetches its line before it writes
// the evicted one back, and a write-back counts as a use and allocates without a fetch.
// Levels count from 0, and memory comes last. Each level is a template argument, so that it
// gets code of its own, whose branches on the machine's traits always go the same way.
class Hierarchy {
 public:
  static constexpr std::size_t most_levels = 3;

  // `memory` is the end of the physical addresses.
  Hierarchy(const Machine& machine, Bytes memory, std::size_t cores, bool with_code,
            std::uint64_t seed);

  // What a Given may say of it.
  [[nodiscard]] bool is_lone_core() const { return is_lone_core_; }
  [[nodiscard]] std::size_t vectors_near() const { return vectors_near_; }
  [[nodiscard]] std::size_t vectors_far() const { return vectors_far_; }

  // Until finish().
  void begin(std::span<const Access> batch, Tally& tally) {
    batch_ = batch;
    tally_ = &tally;
  }
  SiteTally& site_of(std::size_t number) { return (*tally_)[batch_[number].site.number()]; }
  void select(std::size_t core) {
    for (std::size_t level = 0; level < depth_; ++level) levels_[level].select(core);
  }
  // The time from one access to the next, which only matters to a cache with a lifetime.
  void set_pace(Nanoseconds pace) { pace_ = pace; }
  [[nodiscard]] Nanoseconds now() const { return now_; }

  // The L3's rows outgrow the host's own L2. So where nothing nearer depends on the L3, it lags: a
  // read that gets there is taken to hit, and catch_up() serves all in order, with their rows
  // fetched ahead. It calls `served` with each such read's number and purpose, and whether it hit.
  [[nodiscard]] bool must_catch_up() const { return lagging_ > usual_lag; }
  template <class G>
  void catch_up(const auto& served) {
    queue_end_ = queue_.data() + std::exchange(lagging_, 0);
    place_lagging<G>();
    for (const Lagging* work = queue_.data(); work != queue_end_; ++work) {
      if (work->evicted != Held::no) {
        accept<G, 2>(work->number, work->place, work->evicted == Held::dirty);
        continue;
      }
      serving_ = work;
      Request request{work->number, work->purpose, std::uint64_t{work->place.key} * 64};
      served(work->number, work->purpose, read_at<G, 2>(request, work->place) == 2);
    }
    ++round_;
  }
  // After catching up.
  void finish() { now_ += pace_ * static_cast<double>(batch_.size()); }

  // The start of a load or store. Unless that is all it needs, read_on() follows.
  template <class G>
  Touch touch_l1(std::uint64_t physical, bool stores) {
    const Place place = levels_[0].place_of<G, 0>(physical);
    if (levels_[0].own().sets.is_newest<G::at(0)>(place, stores)) return {true};
    return levels_[0].touch<G, 0>(place, stores);
  }
  template <class G>
  [[nodiscard]] bool hit_is_all(std::uint64_t physical, bool stores) {
    return !(stores_invalidate_ && stores) && !levels_[0].may_be_stale<G>(physical);
  }
  [[nodiscard]] bool stores_invalidate() const { return stores_invalidate_; }

  // The next four give the level that had the line.
  template <class G, std::size_t level>
  std::size_t read(Request& request) {
    if constexpr (level == most_levels) {
      return level;
    } else if constexpr (level == most_levels - 1 && G::lone_core) {
      if (!l3_lags_)
        return has<G>(level) ? G::template apart<&Hierarchy::read_l3_now<G>>(this, request) : level;
      put_off(request.physical, request.number, Held::no, request.purpose);
      return level;
    } else {
      if (!has<G>(level)) return level;
      return read_at<G, level>(request,
                               levels_[level].template place_of<G, level>(request.physical));
    }
  }

  // Once the level has been touched.
  template <class G, std::size_t level>
  std::size_t read_on(Request& request, Touch touch) {
    const Sharing stale = refresh<G, level>(request);
    const bool lost = lost_to_guests<G, level>(request.number, request.physical, touch.hit);
    if (touch.hit && stale == Sharing::none && !lost) return level;
    if (touch.hit && request.cause == Sharing::none) request.cause = stale;
    const std::size_t source = read<G, level + 1>(request);
    evict<G, level>(request.number, touch);
    return source;
  }

  // A line that is there already counts as used in the L2, but not in the L1.
  template <class G, std::size_t level>
  std::size_t prefetch(Request& request) {
    CacheLevel& into = levels_[level];
    if (level == 0 && into.holds<G, level>(into.own(), request.physical)) return level;
    const Touch touch = into.touch<G, level>(into.place_of<G, level>(request.physical));
    return touch.hit ? level : read_on<G, level>(request, touch);
  }

  template <class G>
  std::size_t read_code(Request& request) {
    if (!l1i_ || l1i_->own().sets.hits<G>(l1i_->line_of<Given<typename G::Rows>>(request.physical)))
      return 0;
    return read<G, 1>(request);
  }

  // After a store has been given its line.
  template <class G>
  void invalidate_copies(const Request& store) {
    levels_[0].invalidate_others<G, 0>(batch_[store.number], store.physical);
    levels_[1].invalidate_others<G, 1>(batch_[store.number], store.physical);
    levels_[2].invalidate_others<G, 2>(batch_[store.number], store.physical);
    drop_code<G>(store.physical);
  }

  template <class G>
  void flush(std::uint64_t physical) {
    for (std::size_t level = 0; level < depth_; ++level)
      levels_[level].erase<Given<typename G::Rows>, 1>(levels_[level].own(), physical);
    drop_code<G>(physical);
  }

 private:
  // What a lagging L3 has yet to do: a read, or else to take what the L2 evicted.
  struct alignas(32) Lagging {
    Place place;  // only its key, until catch_up()
    std::uint32_t number;
    Held evicted;
    Purpose purpose;
  };
  // More than its walks and prefetches, and theirs, can put off.
  static constexpr std::size_t room_for_an_access = 1024, usual_lag = 64;

  template <class G>
  [[nodiscard]] bool has(std::size_t level) const {
    return (G::lone_core && level < 2) || level < depth_;
  }

  template <class G>
  void drop_code(std::uint64_t physical) {
    using Any = Given<typename G::Rows>;
    if (l1i_) [[unlikely]]
      l1i_->erase<Any, 1>(l1i_->own(), physical);
  }

  template <class G, std::size_t level>
  Sharing refresh(const Request& request) {
    return levels_[level].template refresh<G>(batch_[request.number], request.physical);
  }

  template <class G, std::size_t level>
  std::size_t read_at(Request& request, Place place) {
    if constexpr (level == 2 || (level == 1 && G::at(level).vectors == 0)) {
      if (levels_[level].inclusion() == Inclusion::victim)
        return take_from_victims<G, level>(request, place);
    }
    return read_on<G, level>(request, levels_[level].template touch<G, level>(place));
  }

  template <class G>
  std::size_t read_l3_now(Request request) {
    return read_at<G, 2>(request, levels_[2].place_of<G, 2>(request.physical));
  }

  void put_off(std::uint64_t physical, std::uint32_t number, Held evicted, Purpose purpose = {}) {
    Lagging& work = queue_[lagging_++];
    work.place.key = static_cast<std::uint32_t>(physical / 64);
    work.number = number;
    work.evicted = evicted;
    work.purpose = purpose;
  }

  template <class G>
  void place_lagging() {
    if (queue_end_ == queue_.data()) return;
    CacheLevel::Instance& l3 = levels_.back().own();
    const SetIndex index = l3.sets.index();  // which the stores can't be thought to change
    const std::span all(queue_.data(), queue_end_ - queue_.data());
    const std::uint8_t round = round_;
    for (Lagging& work : all) {
      work.place = index.place_of<G::at(2)>(work.place.key);
      l3.sets.prefetch<G::at(2)>(work.place);
      if (work.evicted != Held::no) evicted_in_[work.place.key % evicted_in_.size()] = round;
    }
    if (!has_guests_) return;
    for (const Lagging& work : all) l3.guests->prefetch(work.place.key);
  }

  // Whether the line is there no more, if it was. Counts as a use.
  template <class G, std::size_t level>
  bool lost_to_guests(std::uint32_t number, std::uint64_t physical, bool was_there) {
    if (level != 2 || !has_guests_) return false;
    OtherGuests& guests = *levels_[level].own().guests;
    const std::uint32_t line = levels_[level].template line_of<G>(physical);
    const Nanoseconds now = now_ + pace_ * (number + 1);
    const bool lost = was_there && guests.took(line, now);
    guests.note_use(line, now);
    return lost;
  }

  // The line moves inward. Where it is in a neighbour's cache instead, that serves it as fast.
  template <class G, std::size_t level>
  std::size_t take_from_victims(Request& request, Place place) {
    CacheLevel& victims = levels_[level];
    CacheLevel& inner = levels_[level - 1];
    Held held = victims.erase<G, level>(victims.own(), place);
    if (held != Held::no && lost_to_guests<G, level>(request.number, request.physical, true)) {
      if (std::exchange(held, Held::no) == Held::dirty)
        ++site_of(request.number).write_backs[level];
    }
    const bool stale = refresh<G, level>(request) != Sharing::none;
    if (held == Held::dirty && level == 2 && G::lone_core && l3_lags_) {
      dirty_late<G>(place.key);
    } else if (held == Held::dirty) {
      inner.own().sets.set_dirty<G, G::at(level - 1)>(
          inner.place_of<G, level - 1>(request.physical), true);
    }
    if ((held != Held::no && !stale) || is_in_a_neighbour<G, level>(request.physical)) return level;
    return read<G, level + 1>(request);
  }

  // The L2 should have had the line dirty. If it has evicted it since, it did so dirty.
  template <class G>
  void dirty_late(std::uint32_t line) {
    const bool may_be_gone = evicted_in_[line % evicted_in_.size()] == round_;
    for (Lagging* later = &queue_[serving_ - queue_.data() + 1]; may_be_gone && later != queue_end_;
         ++later) {
      if (later->place.key != line) continue;
      if (std::exchange(later->evicted, Held::dirty) != Held::dirty)
        ++site_of(later->number).write_backs[1];
      return;
    }
    Sets& l2 = levels_[1].own().sets;
    l2.set_dirty<G, G::at(1)>(l2.place_of<G::at(1)>(line), true);
  }

  template <class G, std::size_t level>
  bool is_in_a_neighbour(std::uint64_t physical) {
    CacheLevel& inner = levels_[level - 1];
    if (!inner.may_be_elsewhere<G, level - 1>(physical)) return false;
    const CacheLevel::Instance& shared = levels_[level].own();
    for (std::size_t core = shared.first_core; core < shared.end_core; ++core) {
      CacheLevel::Instance& other = inner.cache_of(core);
      if (&other != &inner.own() && inner.holds<G, level - 1>(other, physical)) return true;
    }
    return false;
  }

  // Takes a line of `outer` out of a level and those before it. Gives whether any copy was dirty.
  template <class G, std::size_t level>
  bool invalidate_inside(CacheLevel& outer, std::uint64_t physical) {
    CacheLevel& inner = levels_[level];
    if constexpr (G::lone_core && level == 0) {
      drop_code<G>(physical);
      return inner.erase<G, level>(inner.own(), physical) == Held::dirty;
    }
    const std::uint64_t end = physical + (std::uint64_t{1} << outer.line_shift<G>());
    bool dirty = false;
    for (std::size_t core = outer.own().first_core; core < outer.own().end_core; ++core) {
      for (std::uint64_t at = physical; at < end; at += std::uint64_t{1} << inner.line_shift<G>())
        dirty = inner.erase<G, level>(inner.cache_of(core), at) == Held::dirty || dirty;
    }
    if constexpr (level > 0) return invalidate_inside<G, level - 1>(outer, physical) || dirty;
    for (; l1i_ && physical < end;
         physical += std::uint64_t{1} << l1i_->line_shift<Given<typename G::Rows>>())
      drop_code<G>(physical);
    return dirty;
  }

  // Sends on what a miss pushed out of a level.
  template <class G, std::size_t level>
  void evict(std::uint32_t number, Touch touch) {
    if (touch.evicted == Held::no) return;
    CacheLevel& own = levels_[level];
    const std::uint64_t physical = std::uint64_t{touch.evicted_key} << own.line_shift<G>();
    bool dirty = touch.evicted == Held::dirty;
    if constexpr (level > 0) {
      if (own.inclusion() == Inclusion::inclusive)
        dirty = invalidate_inside<G, level - 1>(own, physical) || dirty;
    }
    if (dirty) ++site_of(number).write_backs[level];
    if constexpr (level + 1 < most_levels) {
      CacheLevel& next = levels_[level + 1];
      if (!has<G>(level + 1) || (!dirty && next.inclusion() != Inclusion::victim)) return;
      if (level == 1 && G::lone_core && l3_lags_)
        return put_off(physical, number, dirty ? Held::dirty : Held::clean);
      G::template apart<&Hierarchy::accept_at<G, level + 1>>(this, number, physical, dirty);
    }
  }

  // What the level before has evicted.
  template <class G, std::size_t level>
  void accept(std::uint32_t number, Place place, bool dirty) {
    CacheLevel& own = levels_[level];
    const Touch pushed = own.touch<G, level>(place, dirty);
    lost_to_guests<G, level>(number, std::uint64_t{place.key} << own.line_shift<G>(), false);
    evict<G, level>(number, pushed);
  }
  template <class G, std::size_t level>
  void accept_at(std::uint32_t number, std::uint64_t physical, bool dirty) {
    accept<G, level>(number, levels_[level].template place_of<G, level>(physical), dirty);
  }

  std::array<CacheLevel, most_levels> levels_;
  std::size_t depth_ = 0, vectors_near_ = 0, vectors_far_ = 0;
  std::optional<CacheLevel> l1i_;
  bool stores_invalidate_ = false;
  bool is_lone_core_ = false, has_guests_ = false, l3_lags_ = false;
  Nanoseconds pace_ = 1, now_ = 0;
  std::span<const Access> batch_;
  Tally* tally_ = nullptr;
  std::size_t lagging_ = 0;
  const Lagging *serving_ = nullptr, *queue_end_ = nullptr;
  std::uint8_t round_ = 0;                       // of catching up
  std::array<std::uint8_t, 2048> evicted_in_{};  // the last round, by a line's low bits
  std::array<Lagging, usual_lag + room_for_an_access> queue_{};
};

}  // namespace heapline::sim
