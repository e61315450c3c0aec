#pragma once

#include <cstdint>
#include <variant>

#include "sim/caches/recency_lists.hpp"
#include "sim/caches/replacement.hpp"
#include "sim/caches/set_index.hpp"
#include "support/large_vector.hpp"
#include "support/units.hpp"

namespace heapline::sim {

enum class Held : std::uint8_t { no, clean, dirty };

// A miss installs the key, which may push another out.
struct Touch {
  bool hit = false;
  Held evicted = Held::no;
  std::uint32_t evicted_key = 0;
};

// One cache or TLB, with any number of sets. Keys are line or page numbers. `Rows` is the code that
// searches a row; the usual rows, LRU with up to 16 ways, are handled in line.
class Sets {
 public:
  struct Shape {
    std::uint64_t sets;
    std::uint32_t ways;
    Policy policy{};
    std::uint32_t slices = 1;

    // The keys that its tags tell apart are those below this.
    [[nodiscard]] std::uint64_t key_limit() const;
    [[nodiscard]] Bytes memory() const;
  };

  // No key is above `highest_key`.
  explicit Sets(const Shape& shape, std::uint64_t seed = 1, std::uint64_t highest_key = UINT32_MAX);

  // The most that may be passed as `known` below.
  [[nodiscard]] Known known() const {
    return index_.known(form_ <= Form::two_vectors ? row_vectors_ : 0);
  }
  [[nodiscard]] bool is_one_list() const { return form_ == Form::lists && index_.sets() == 1; }

  [[nodiscard]] const SetIndex& index() const { return index_; }
  template <Known known = Known{}>
  [[nodiscard]] Place place_of(std::uint32_t key) const {
    return index_.place_of<known>(key);
  }

  template <class Rows, Known known = Known{}>
  Touch touch(Place place, bool dirties = false) {
    if constexpr (known.vectors != 0) return touch_row<Rows, known>(place, dirties, known.vectors);
    if (form_ == Form::two_vectors) return touch_row<Rows, known>(place, dirties, 2);
    if (form_ == Form::one_vector) return touch_row<Rows, known>(place, dirties, 1);
    return Rows::template apart<&Sets::touch_otherwise<Rows>>(this, place, dirties);
  }

  // If so, a touch would change nothing.
  template <Known known>
  [[nodiscard]] bool is_newest(Place place, bool dirties = false) {
    return (known.vectors != 0 || form_ < Form::lists) &&
           (*row<known>(place.set) | RowTag{!dirties}) == (place.tag | dirty_bit);
  }

  // A TLB's touch.
  template <class Rows, Known known = Known{}>
  bool hits(std::uint32_t key) {
    if (known.vectors == 0 && is_one_list()) return hits_in_one_list(key);
    const Place place = place_of<known>(key);
    return is_newest<known>(place) || touch<Rows, known>(place).hit;
  }
  bool hits_in_one_list(std::uint32_t key) {
    return lists_.touch(0, key, (key + 1) * 2) == (key + 1) * 2;
  }

  // These leave the other ways' standing as it is.
  template <class Rows, Known known = Known{}>
  [[nodiscard]] bool contains(Place place) {
    return locate<Rows, known>(place) != nullptr;
  }
  template <class Rows, Known known = Known{}>
  bool set_dirty(Place place, bool dirty) {  // false if it is not there
    RowTag* const tag = locate<Rows, known>(place);
    if (tag != nullptr) *tag = place.tag | RowTag{dirty};
    return tag != nullptr;
  }
  template <class Rows, Known known = Known{}>
  Held erase(Place place) {
    if constexpr (known.vectors != 0) return erase_from_row<Rows>(place, known.vectors);
    if (form_ == Form::two_vectors) return erase_from_row<Rows>(place, 2);
    if (form_ == Form::one_vector) return erase_from_row<Rows>(place, 1);
    return Rows::template apart<&Sets::erase_otherwise<Rows>>(this, place);
  }

  // Always inlined: GCC finds that a call to it has no effect, and drops it.
  template <Known known>
  [[gnu::always_inline]] void prefetch(Place place) {
    __builtin_prefetch(row<known>(place.set));
    if (known.vectors == 0 && form_ == Form::in_place) __builtin_prefetch(&states_[place.set]);
  }

  [[nodiscard]] std::uint64_t capacity() const { return std::uint64_t{index_.sets()} * ways_; }

 private:
  // Under LRU the order is that of a row or a list. Under the other policies a key stays in place.
  enum class Form : std::uint8_t { one_vector, two_vectors, more_vectors, lists, in_place };
  using Replacement = std::variant<TreePlru, LruOfPlru4, Qlru, RandomWay>;

  static Form form_of(const Shape& shape);
  static Replacement replacement_for(const Shape& shape, std::uint64_t seed);
  static Held held(RowTag tag) {
    return tag == 0 ? Held::no : (tag & dirty_bit) != 0 ? Held::dirty : Held::clean;
  }

  template <Known known = Known{}>
  [[nodiscard]] Touch miss_that_evicts(std::uint32_t set, RowTag tag) const {
    if (tag == 0) return {};
    return {false, held(tag), index_.key_of<known>(set, tag)};
  }

  RowTag* row(std::uint32_t set, std::size_t vectors) {
    return rows_.data() + set * vectors * tags_per_vector;
  }
  template <Known known>
  RowTag* row(std::uint32_t set) {
    return row(set, known.vectors != 0 ? known.vectors : row_vectors_);
  }

  template <class Rows, Known known = Known{}>
  WayMask matches(const RowTag* tags, RowTag tag) const {
    if constexpr (known.vectors != 0) return Rows::matches(tags, known.vectors, tag);
    if (row_vectors_ == 1) return Rows::matches(tags, 1, tag);
    if (row_vectors_ == 2) return Rows::matches(tags, 2, tag);
    return Rows::matches(tags, row_vectors_, tag);
  }

  template <class Rows, Known known = Known{}>
  RowTag* locate(Place place) {
    if (known.vectors == 0 && form_ == Form::lists) [[unlikely]]
      return lists_.locate(place.key);
    RowTag* const tags = row<known>(place.set);
    const WayMask found = matches<Rows, known>(tags, place.tag);
    if (found == 0) return nullptr;
    return &tags[std::countr_zero(found)];
  }

  template <class Rows, Known known>
  Touch touch_row(Place place, bool dirties, std::size_t vectors) {
    RowTag* const tags = row(place.set, vectors);
    if (const WayMask found = Rows::matches(tags, vectors, place.tag); found != 0) {
      Rows::promote(tags, vectors, std::countr_zero(found), RowTag{dirties});
      return {true};
    }
    const RowTag oldest = tags[last_way_];
    Rows::push(tags, vectors, ways_in_last_vector_, place.tag | RowTag{dirties});
    return miss_that_evicts<known>(place.set, oldest);
  }

  template <class Rows>
  Touch touch_otherwise(Place place, bool dirties) {
    if (form_ == Form::more_vectors) return touch_row<Rows, Known{}>(place, dirties, row_vectors_);
    const RowTag tag = place.tag | RowTag{dirties};
    if (form_ == Form::lists) {
      const RowTag made_way = lists_.touch(place.set, place.key, tag);
      return made_way == tag ? Touch{true} : miss_that_evicts(place.set, made_way);
    }
    RowTag* const tags = row(place.set, row_vectors_);
    SetState& state = states_[place.set];
    if (const WayMask found = matches<Rows>(tags, tag); found != 0) {
      const unsigned way = std::countr_zero(found);
      if (dirties) tags[way] = tag;
      std::visit([&](auto& rules) { rules.hit(state, way); }, replacement_);
      return {true};
    }
    const WayMask empty = matches<Rows>(tags, 0) & all_ways(ways_);
    const unsigned way =
        std::visit([&](auto& rules) { return rules.fill(state, empty); }, replacement_);
    return miss_that_evicts(place.set, std::exchange(tags[way], tag));
  }

  template <class Rows>
  Held erase_from_row(Place place, std::size_t vectors) {
    RowTag* const tags = row(place.set, vectors);
    const WayMask found = Rows::matches(tags, vectors, place.tag);
    if (found == 0) return Held::no;
    const std::size_t way = std::countr_zero(found);
    const Held was = (tags[way] & dirty_bit) != 0 ? Held::dirty : Held::clean;
    Rows::shift_out(tags, vectors, way);
    return was;
  }

  template <class Rows>
  Held erase_otherwise(Place place) {
    if (form_ == Form::more_vectors) return erase_from_row<Rows>(place, row_vectors_);
    if (form_ == Form::lists) return held(lists_.remove(place.set, place.key));
    RowTag* const tag = locate<Rows>(place);
    return tag == nullptr ? Held::no : held(std::exchange(*tag, 0));
  }

  SetIndex index_;
  Form form_;
  std::uint32_t ways_;
  std::size_t row_vectors_, last_way_;
  Lanes ways_in_last_vector_{};
  LargeVector<RowTag> rows_;
  RecencyLists lists_;
  Replacement replacement_;
  LargeVector<SetState> states_;
};

}  // namespace heapline::sim
