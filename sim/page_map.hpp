#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <random>
#include <span>

#include "hwmodel/machine.hpp"
#include "workload/heap/arena.hpp"
#include "workload/ir/access_log.hpp"

namespace heapline::sim {

// The addresses that a simulation sees. Those a multiple of `view_span` apart are the same memory.
struct AddressSpace {
  Address origin;
  Bytes view_span;  // a power of two
  Bytes page;
  CodeSpace code{};  // its two mappings are the same memory too

  [[nodiscard]] std::uint64_t offset_of(Address address) const {
    return (address - origin).count();
  }
  // Where the code that is fetched from here was written.
  [[nodiscard]] Address written_at(Address fetched) const {
    return code.writable + (fetched - code.executable);
  }
  // The same for every view.
  [[nodiscard]] Bytes offset_in_memory(Address address) const {
    return Bytes{offset_of(address) & (view_span.count() - 1)};
  }
};

// Gives each page a physical frame: its own, or one from a seeded permutation, which needs no
// table.
class PageMap {
 public:
  PageMap(const AddressSpace& space, PageFrames frames, std::uint64_t seed,
          Bytes least_memory = 32_GiB)
      : view_mask_(space.view_span.count() - 1),
        page_shift_(std::countr_zero(space.page.count())),
        random_(frames == PageFrames::random),
        memory_(random_ ? std::max(space.view_span, least_memory) : space.view_span),
        frame_mask_(static_cast<std::uint32_t>(memory_ / space.page - 1)),
        half_(std::popcount(frame_mask_) / 2),
        key_(std::mt19937_64(seed)()) {}

  [[nodiscard]] Bytes memory() const { return memory_; }

  // `offset` is from the origin.
  [[nodiscard]] std::uint64_t physical(std::uint64_t offset) const {
    offset &= view_mask_;
    if (!random_) return offset;
    const auto page = static_cast<std::uint32_t>(offset >> page_shift_);
    std::uint32_t frame = mix(page + static_cast<std::uint32_t>(key_), 0x7F4A7C15);
    frame = mix(frame + static_cast<std::uint32_t>(key_ >> 32), 0x1CE4E5B9);
    frame = mix(frame, 0x133111EB);
    return offset ^ std::uint64_t{page ^ frame} << page_shift_;
  }

  // Of each access. The compiler can use vectors for each whole group.
  void physical(std::span<const Access> accesses, Address origin, std::uint64_t* into) const {
    constexpr std::size_t group = 16;
    const PageMap map = *this;  // which the stores can't be thought to change
    const Access* const from = accesses.data();
    std::size_t done = 0;
    for (; !map.random_ && done < accesses.size(); ++done)
      into[done] = map.physical((from[done].address - origin).count());
    for (; map.random_ && done + group <= accesses.size(); done += group) {
      std::array<std::uint64_t, group> offsets;  // NOLINT(*-member-init)
#pragma GCC unroll 16
      for (std::size_t i = 0; i < group; ++i)
        offsets[i] = (from[done + i].address - origin).count();
      for (std::size_t i = 0; i < group; ++i) into[done + i] = map.physical(offsets[i]);
    }
    for (; done < accesses.size(); ++done)
      into[done] = map.physical((from[done].address - origin).count());
  }

 private:
  // One to one: so are multiplying by an odd number and folding the high half into the low.
  [[nodiscard]] std::uint32_t mix(std::uint32_t frame, std::uint32_t odd) const {
    frame = frame * odd & frame_mask_;
    return frame ^ frame >> half_;
  }

  std::uint64_t view_mask_;
  unsigned page_shift_;
  bool random_;
  Bytes memory_;
  std::uint32_t frame_mask_;
  unsigned half_;
  std::uint64_t key_;
};

}  // namespace heapline::sim
