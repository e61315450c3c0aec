#pragma once

#include "report/document.hpp"
#include "workload/dump/dumped_class.hpp"

// What a dump's objects would take under each layout.
namespace heapline::census {

// Of one name's classes, or of all.
struct Footprint {
  std::string name;
  std::uint64_t objects = 0;
  std::array<Bytes, layout_kinds.size()> bytes{};
};

struct Census {
  Bytes alignment;
  std::size_t baseline;
  Footprint all{};
  std::vector<Footprint> classes{};  // the largest first

  [[nodiscard]] Bytes with_forwarding_words(std::size_t layout) const {
    const Layout forwarded{layout_kinds[layout], alignment, true};
    return all.bytes[layout] + forwarded.prefix() * all.objects;
  }
};

void add_up(Census& census, const std::vector<DumpedClass>& classes);

// With the `top` classes that shrink most, and that grow most. Markdown has those only with
// details.
std::string text_of(const Census& census, std::size_t top, const View& view);
Json json_of(const Census& census);

}  // namespace heapline::census
