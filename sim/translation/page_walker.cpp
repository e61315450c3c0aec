#include "sim/translation/page_walker.hpp"

namespace heapline::sim {
namespace {

std::vector<Sets> walk_caches(std::uint32_t entries) {
  std::vector<Sets> caches;
  for (unsigned level = 1; entries > 0 && level < PageTables::levels; ++level)
    caches.emplace_back(Sets::Shape{1, entries});
  return caches;
}

}  // namespace

PageWalker::PageWalker(const Walks& walks, const AddressSpace& space, const PageTables& tables)
    : walks_(walks),
      tables_(tables),
      view_mask_(space.view_span.count() - 1),
      guest_{TableOwner::guest, space.page > 4_KiB ? 1U : 0U, walk_caches(walks.cache_entries)},
      host_{TableOwner::host, walks.host_pages == HostPages::huge ? 1U : 0U,
            walk_caches(walks.cache_entries)} {}

}  // namespace heapline::sim
