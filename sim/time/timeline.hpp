#pragma once

#include <array>
#include <cstdint>
#include <span>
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

  // Of every so many stretches, the one at this place.
  [[nodiscard]] Timeline one_in(std::size_t many, std::size_t place) const {
    Timeline sample;
    sample.events.reserve(events.size() / many * 5 / 4);
    for_each_stretch([&](std::size_t number, std::span<const Event> own) {
      if (number % many != place) return;
      sample.events.insert(sample.events.end(), own.begin(), own.end());
      sample.stretches.push_back(stretches[number]);
      sample.operations += stretches[number].operations;
    });
    return sample;
  }
};

}  // namespace heapline::sim
