#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/outcome.hpp"
#include "support/large_vector.hpp"
#include "workload/ir/program.hpp"

namespace heapline::sim {

// One instruction as the time model sees it, or a fill that goes on beside the instructions.
// A hint is a prefetch instruction.
struct Event {
  enum class Kind : std::uint8_t { compute, load, hint, store, fence, mispredict, fetch, prefetch };

  Kind kind = Kind::compute;
  std::uint8_t slots = 0;    // in the window
  std::uint8_t latency = 0;  // of a computation; of a prefetch, the level that it fills
  std::uint8_t results = 0;  // registers that it takes; a move only renames one
  bool ends_operation = false, jumps = false, sets_flags = false;
  bool on_wrong_path = false;  // of the last mispredicted branch
  ir::Register result = ir::Register::none;
  std::array<ir::Register, 2> operands{ir::Register::none, ir::Register::none};
  std::array<ir::Register, 2> address_from{ir::Register::none, ir::Register::none};
  Outcome outcome{};
  Bytes offset{};  // from the origin, so that nothing depends on where the heap was mapped
};

// Stretches of one thread's operations, end to end. It holds no speeds, so it can be timed again
// under others.
struct Timeline {
  struct Stretch {
    std::size_t events;
    Operations operations;
  };

  LargeVector<Event> events;
  Operations operations = 0;
  std::vector<Stretch> stretches{};

  // Visits each stretch's number and events.
  void for_each_stretch(const auto& visit) const {
    std::span<const Event> rest = events;
    for (std::size_t number = 0; number < stretches.size(); ++number) {
      visit(number, rest.first(stretches[number].events));
      rest = rest.subspan(stretches[number].events);
    }
  }

  void drop_odd_stretches() {
    const std::vector<Stretch> all = std::exchange(stretches, {});
    auto kept = events.begin(), next = kept;
    operations = 0;
    for (std::size_t number = 0; number < all.size(); ++number) {
      const auto first =
          std::exchange(next, next + static_cast<std::ptrdiff_t>(all[number].events));
      if (number % 2 != 0) continue;
      kept = number == 0 ? next : std::copy(first, next, kept);
      stretches.push_back(all[number]);
      operations += all[number].operations;
    }
    events.erase(kept, events.end());
  }
};

}  // namespace heapline::sim
