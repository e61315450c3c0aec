#pragma once

#include <cstdint>
#include <optional>

#include "support/units.hpp"

namespace heapline {

enum class Pages : std::uint8_t { small, huge };

constexpr Bytes page_size(Pages pages) { return pages == Pages::small ? 4_KiB : 2_MiB; }

// With less of it in huge pages, a heap has not got what it asked for.
inline constexpr double enough_huge_pages = 0.9;

// Code is written through one mapping and run through another, so none is both.
struct CodeSpace {
  Address writable, executable;
  Bytes size;
};

// The one mapping that holds a scenario's heap and side structures. Offsets in it are the same in
// both arms and in every run; only its start differs.
class Arena {
 public:
  // Caches and TLBs hash the address bits below this.
  static constexpr Bytes offset_span = 256_MiB;

  struct Shape {
    Bytes size;
    Bytes alignment;
    Pages pages = Pages::small;
    // Map it three times, at addresses that differ in one bit each, as single-generation ZGC does.
    bool coloured_views = false;
    std::optional<Bytes> offset{};     // about where it starts, within `offset_span`
    std::optional<Pages> backed_by{};  // if not by `pages`, which only a model then sees
  };

  explicit Arena(const Shape& shape);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  [[nodiscard]] Address start() const { return start_; }
  [[nodiscard]] Bytes reserved() const { return used_; }  // from the start
  [[nodiscard]] bool has_views() const { return shape_.coloured_views; }
  [[nodiscard]] Pages pages() const { return shape_.pages; }

  // Every view lies in [origin, origin + extent), and addresses a multiple of `view_span` apart
  // are the same memory. The views are 1, 2 and 4 spans above the origin; start() is the last.
  [[nodiscard]] Address origin() const { return origin_; }
  [[nodiscard]] Bytes extent() const { return start_ + shape_.size - origin_; }
  [[nodiscard]] Bytes view_span() const { return view_span_; }
  [[nodiscard]] Address canonical(Address in_any_view) const {
    return start_ + (in_any_view - origin_) % view_span_;
  }

  // Whether the address is in a reserved part of any view, and so can be read.
  [[nodiscard]] bool holds(Address address) const {
    const std::uint64_t view = (address - origin_) / view_span_;
    return (has_views() ? view == 1 || view == 2 || view == 4 : view == 0) &&
           canonical(address) < start_ + used_;
  }

  // The next `size` bytes, zeroed and page-aligned, with no memory behind them yet.
  Address reserve(Bytes size);
  // The same, committed.
  Address carve(Bytes size);
  // Writes every page. Pages that were only read all map the kernel's zero page, and never miss.
  static void commit(Address from, Bytes size);

  // Gives its memory back. It can only be destroyed after that.
  void discard() const;

  // Takes twice `size`. It can be run only after allow_execution(), which the simulator never
  // needs.
  const CodeSpace& map_code(Bytes size);
  void allow_execution() const;
  [[nodiscard]] const CodeSpace& code() const { return code_; }

  // How much of the committed memory really has 2 MiB pages, from 0 to 1.
  [[nodiscard]] double huge_page_share() const;

 private:
  void map_view(Address at, int flags, int file) const;

  Shape shape_;
  Bytes view_span_;
  Address reservation_;
  Bytes reserved_;
  Address origin_, start_;
  Bytes used_;
  CodeSpace code_;
};

}  // namespace heapline
