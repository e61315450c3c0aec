#pragma once

#include <limits>
#include <random>

#include "native/comparison.hpp"

namespace heapline::native {

// What every side runs in one turn, so that all run equally long. The first heaps decide it.
struct SlicePlan {
  static constexpr Operations unlimited = std::numeric_limits<Operations>::max();

  Operations rewarming = 1, slice = forms_on_a_heap;
  Operations in_a_millisecond = unlimited;
  Operations affordable = unlimited;  // for either of the first two, where pauses are many
  Operations ageing = unlimited;      // for a heap in which objects are replaced
  // If each side's collection takes longer than the rewarming would, a turn starts with that.
  bool collection_rewarms = true;
  Seconds access_time{};
  x86::SiteSet padded;
};

// One scenario of a comparison: its heap of the moment, and what has been found so far.
class Side {
 public:
  Side(std::size_t its_number, Scenario its_scenario);

  // Does nothing once the side has failed. What `work` throws becomes its failure.
  void attempt(const std::function<void()>& work);

  // A heap at other addresses and on other frames than the last. One in which objects are replaced
  // takes long to come to rest, so if it was kept, it only gets other frames.
  // The same seed places all sides alike.
  void renew_heap(Team& team, std::uint64_t seed);
  // With a first heap: takes the checksum, and makes the plan long enough for this side.
  void try_out(SlicePlan& plan, Bench& bench, Seconds for_ageing);
  void warm_up(const SlicePlan& plan);
  // After the sample has been added.
  void finish_sample(bool may_keep_heap);

  std::size_t number;
  Scenario scenario;
  Bytes memory;
  std::optional<Trial> trial;
  Measurement found;
  Seconds time_taken{};  // by attempts

 private:
  bool is_warm_ = false;
};

Seconds now();

}  // namespace heapline::native
