#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "workload/heap/arena.hpp"

namespace heapline {

// What the collector is doing beside the mutator.
enum class Phase : std::uint8_t { idle, marking, relocating };

// The order in which a collection lays out what survives. All but the first also collect once
// before the run.
enum class Placement : std::uint8_t { allocation, sliding, breadth_first, depth_first };

// Where a relocating barrier puts its copies: in the order of the originals, which leaves locality
// as it was, or one after another as the mutator reaches them.
enum class CopyOrder : std::uint8_t { address, first_touch };

// A model needs only the heap's contents. So it takes huge pages whatever `pages` says, and leaves
// unwritten what no operation reaches.
enum class Backing : std::uint8_t { for_hardware, for_model };

struct HeapSettings {
  Pages pages = Pages::small;
  Phase phase = Phase::idle;
  Placement placement = Placement::allocation;
  std::size_t threads = 1;
  std::optional<Bytes> size;  // empty: sized to fit
  unsigned evacuated_percent = 25;
  bool coloured_views = false;
  CopyOrder copy_order = CopyOrder::address;
  std::optional<Bytes> arena_offset{};
  Backing backing = Backing::for_hardware;
};

// What a kernel asks of the heap.
struct HeapNeeds {
  Bytes initial;                      // what it builds
  Bytes per_operation{};              // the most that one operation allocates
  std::optional<Bytes> usual_size{};  // the heap that the original benchmark runs with
  Bytes code_space{}, code{};         // a code heap's size, and about how much of it is used
  bool moves_everything = false;      // in each full collection, which sliding would not
  Bytes smallest_object = 8_B;        // bounds what forwarding tables take
  Bytes side{};                       // the most that it keeps outside the heap
  Bytes unreached{};                  // of `initial`, what it makes with create_unreached()
};

// G1's rule.
Bytes region_size_for(Bytes heap);

// The sizes of a heap's spaces, known before anything is allocated. Each is whole regions.
struct HeapPlan {
  HeapPlan(const HeapSettings& asked, const HeapNeeds& needed);

  HeapSettings settings;
  HeapNeeds needs;
  Bytes region;
  Bytes granule;  // what the collection set is made of: a region, or less in a small heap
  Bytes old;
  Bytes spare;  // where a copying collection puts the old space
  Bytes eden;
  Bytes to_space;  // for one thread's copies in the relocating phase
  Bytes tlab;

  [[nodiscard]] bool allocates() const { return needs.per_operation > 0_B; }
  [[nodiscard]] bool copies() const {
    return needs.moves_everything || settings.placement >= Placement::breadth_first;
  }
  // Whether unreached objects are left unwritten.
  [[nodiscard]] bool is_sparse() const;
  // The least that `settings.size` may be.
  [[nodiscard]] Bytes smallest_size() const;
  [[nodiscard]] Bytes span() const { return old + spare + eden + to_space * settings.threads; }
  // Room for forwarding tables, whatever the objects' size.
  [[nodiscard]] Bytes forwarding_pool() const { return to_space * 4; }
  [[nodiscard]] Arena::Shape arena() const;
  // An upper estimate of the memory that a run commits.
  [[nodiscard]] Bytes memory() const;
  // How many operations each thread is sure to finish in an empty eden.
  [[nodiscard]] Operations operations_per_eden() const;
};

}  // namespace heapline
