#pragma once

#include <list>

#include "native/side.hpp"

namespace heapline::native {

// Some sides, on fresh heaps and with fresh forms of their code, taking turns to give one sample.
class Sitting {
 public:
  // The sides are warm. The forms follow from `form_seed`.
  Sitting(const std::vector<Side*>& sides, Bench& bench, std::uint64_t form_seed,
          std::mt19937_64& random, const SlicePlan& plan);

  // Runs rounds for about so long, and adds a sample to each side.
  void take_samples(Seconds length);

 private:
  struct Seat {
    Side& side;
    std::optional<FormClock> clock{};
    std::vector<Absences> refusals{};  // by source
    Seconds wall_time{}, cpu_time{};
  };
  struct Round {
    x86::CodeForm counted_form;
    FormOrder order;
    bool counts;  // or it only takes the time
  };

  void run_round(bool counts);
  void take_turn(Seat& seat, const Round& round);
  void count(Seat& seat);
  void ask_sources(Seat& seat, const std::function<void(CounterSource&, const Subject&)>& ask);
  void add_sample(Seat& seat, std::vector<std::map<std::size_t, Readings>>& by_source);

  Bench& bench_;
  std::mt19937_64& random_;
  const SlicePlan& plan_;
  std::list<Seat> seats_;
};

}  // namespace heapline::native
