#include "sim/explain/neighbour_finder.hpp"

#include <algorithm>
#include <tuple>

namespace heapline::sim {

void NeighbourFinder::add(const Access& access) {
  if (access.thread != 0 || sampled_ == sample_limit) return;
  ++sampled_;
  ++accesses_[access.site.number()];
  const Access before = std::exchange(previous_, access);
  const auto [low, high] = std::minmax(before.address, access.address);
  if (before.site == access.site || high - low >= line_) return;
  Pairs& pairs = pairs_[{before.site, access.site}];
  ++pairs.accesses;
  pairs.places.emplace_back(low, high);
}

std::vector<Neighbours> NeighbourFinder::neighbours() const {
  const auto is_split = [&](const std::pair<Address, Address>& place) {
    return place.first.value() / line_.count() != place.second.value() / line_.count();
  };
  std::vector<Neighbours> found;
  for (const auto& [sites, pairs] : pairs_) {
    auto places = pairs.places;
    std::ranges::sort(places);
    places.erase(std::unique(places.begin(), places.end()), places.end());
    const std::uint64_t split = std::ranges::count_if(places, is_split);
    for (const auto& [site, other] : {sites, std::pair{sites.second, sites.first}}) {
      if (2 * pairs.accesses <= accesses_[site.number()]) continue;
      found.push_back({std::string(site.name()), std::string(other.name()), places.size(), split});
    }
  }
  // A site's closest companion comes first.
  std::ranges::sort(found, {}, [](const Neighbours& each) {
    return std::tuple(static_cast<double>(each.split) / static_cast<double>(each.places), each.site,
                      each.other);
  });
  return found;
}

}  // namespace heapline::sim
