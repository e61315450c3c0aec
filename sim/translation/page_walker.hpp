#pragma once

#include <cstdint>
#include <vector>

#include "sim/caches/sets.hpp"
#include "sim/translation/page_tables.hpp"

namespace heapline::sim {

// One core's walks: which entries each must read, given those in its walk caches. Under a
// hypervisor each guest-physical address on the way takes a walk of the host's tables.
class PageWalker {
 public:
  // Of those that it puts in the STLB.
  static constexpr std::uint64_t highest_key = INT32_MAX - 1;

  PageWalker(const Walks& walks, const AddressSpace& space, const PageTables& tables);

  // `offset` is from the origin. `stlb` is null if there is none. `read` is given the
  // physical address of each entry, in order.
  template <class Rows, Known stlb_known>
  void walk(std::uint64_t offset, Sets* stlb, const auto& read) {
    Sets* const directories = walks_.directories_in_stlb ? stlb : nullptr;
    const unsigned first = first_read<Rows, stlb_known>(guest_, offset, directories);
    for (unsigned level = first + 1; level-- > guest_.leaf;) {
      // A walk cache gives the next table's host-physical address.
      if (level < first || level == PageTables::levels - 1)
        walk_host<Rows, stlb_known>(PageTables::guest_frame_of_table(level, offset & view_mask_),
                                    directories, read);
      read(tables_.physical(tables_.entry(guest_.owner, level, offset)));
    }
    walk_host<Rows, stlb_known>(offset & view_mask_, directories, read);
  }

 private:
  // Above every page number, so that a directory entry in the STLB is never taken for a page.
  static constexpr std::uint32_t first_directory_key = 1U << 30, keys_for_each_owner = 1U << 29;

  struct Dimension {
    TableOwner owner;
    unsigned leaf;
    std::vector<Sets> caches;  // for levels 1 to 3, or none
  };

  // The highest level whose entry must be read.
  template <class Rows, Known stlb_known>
  static unsigned first_read(Dimension& dimension, std::uint64_t address, Sets* directories) {
#pragma GCC unroll 3
    for (unsigned level = 1; level < PageTables::levels; ++level) {
      if (level <= dimension.leaf) continue;
      const std::uint32_t entry = PageTables::entry_number(level, address);
      const std::uint32_t directory_key =
          first_directory_key + keys_for_each_owner * static_cast<unsigned>(dimension.owner) +
          entry;
      const bool cached =
          level == 1 && directories != nullptr
              ? directories->hits<Rows, stlb_known>(directory_key)
              : !dimension.caches.empty() && dimension.caches[level - 1].hits<Rows>(entry);
      if (cached) return level - 1;
    }
    return PageTables::levels - 1;
  }

  template <class Rows, Known stlb_known>
  void walk_host(std::uint64_t guest_physical, Sets* directories, const auto& read) {
    if (walks_.host_pages == HostPages::none) return;
    for (unsigned level = first_read<Rows, stlb_known>(host_, guest_physical, directories) + 1;
         level-- > host_.leaf;) {
      read(tables_.physical(tables_.entry(host_.owner, level, guest_physical)));
    }
  }

  Walks walks_;
  PageTables tables_;
  std::uint64_t view_mask_;
  Dimension guest_, host_;
};

}  // namespace heapline::sim
