#pragma once

#include <limits>
#include <list>
#include <random>

#include "native/comparison.hpp"

namespace heapline::native {

// One scenario of a comparison, with what has been found so far.
struct Side {
  Side(std::size_t its_number, const Scenario& its_scenario);

  // Does nothing once the side has failed. What `work` throws becomes its failure.
  void attempt(const std::function<void()>& work);

  std::size_t number;
  const Scenario& scenario;
  Bytes memory;
  Measurement found;
  Seconds time_taken{};  // by attempts
};

// What every side runs in one turn, so that all run equally long. The first heaps decide it.
struct SlicePlan {
  Operations rewarming = 1, slice = forms_on_a_heap;
  Operations in_a_usual_slice = std::numeric_limits<Operations>::max();
  Seconds access_time{};
  std::optional<x86::SiteSet> padded;
};

// Fresh heaps for some sides, from which each gives one sample.
class Sitting {
 public:
  // Builds the heaps and warms them up. The forms of the code follow from `form_seed`.
  Sitting(const std::vector<Side*>& sides, Team& team, Bench& bench, std::uint64_t form_seed,
          std::mt19937_64& random, SlicePlan& plan);

  // Runs rounds for as long as the building took, within these limits.
  void take_samples(Seconds least, Seconds most);

 private:
  struct Seat {
    Side& side;
    std::optional<Trial> trial{};
    std::optional<FormClock> clock{};
    std::vector<Absences> refusals{};  // by source
    Seconds wall_time{}, cpu_time{};
  };

  void warm_up(Seat& seat);
  void extend_plan(Seat& seat);
  void run_round(Seconds for_standards);
  void ask_sources(Seat& seat, const std::function<void(CounterSource&, const Subject&)>& ask);
  void take_turn(Seat& seat, const x86::CodeForm& counted_form, const FormOrder& order);
  void record_sample(Seat& seat, std::vector<std::map<std::size_t, Readings>>& by_source);

  Bench& bench_;
  std::mt19937_64& random_;
  SlicePlan& plan_;
  std::list<Seat> seats_;
  Seconds building_{};
};

}  // namespace heapline::native
