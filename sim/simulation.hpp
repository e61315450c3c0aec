#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "sim/engine.hpp"
#include "sim/footprint.hpp"
#include "sim/frame_survey.hpp"
#include "sim/interleaving.hpp"
#include "sim/observer.hpp"
#include "sim/recent_lines.hpp"
#include "sim/relay.hpp"
#include "sim/time/timeline_recorder.hpp"

namespace heapline::sim {

AddressSpace address_space_of(Workload& workload);
// One that only brings a line into the model's caches.
Access made_up_load(Address address);

// A workload running on a machine model, counted window by window.
class Simulation final : private AccessLog {
 public:
  // Whole counts.
  struct Window {
    Operations operations = 0;                    // over all threads
    alignas(128) std::array<Tally, 4> tallies{};  // which a second thread may write
    alignas(128) Interpreter::Counts executed;
    std::array<std::uint64_t, max_tags> slow_paths{}, paths_while_patching{};
    CollectionCounts collections;
    std::uint64_t accesses = 0;  // of every account
    std::uint64_t new_lines = 0;
    Timeline timeline;  // if asked for

    [[nodiscard]] const Tally& of(Account account) const {
      return tallies[static_cast<std::size_t>(account)];
    }
  };

  Simulation(Workload& workload, const Machine& machine, std::uint64_t seed,
             Observer* observer = nullptr);

  // Surveys the draws of page frames on the first operations. If `draw` is empty it takes the
  // typical one, or throws UntypicalFrames if the model has started under another by then.
  void survey_frames(std::optional<std::uint64_t> draw);
  [[nodiscard]] Operations still_to_survey() const { return to_survey_; }
  // Ends the survey, if it has not.
  const FrameSurvey& survey();
  [[nodiscard]] std::uint64_t frame_draw() const { return draw_.value_or(0); }

  // How many operations each thread will have run in the end, for the progress line.
  void plan(Operations each) { planned_ = each; }

  // Runs without the model.
  void pass(Operations each);
  // The same, but tells `recent` of the accesses.
  void skim(Operations each, RecentLines& recent);
  // Puts them through the model, outside any window.
  void preload(std::span<const Access> accesses);
  // Reads so many words in that way, as the runtime would.
  void preload(Address first, Bytes spacing, std::uint64_t count);
  // Of what preloading has taught them. Some habits, once learnt, keep themselves alive.
  void untrain_prefetchers() {
    catch_up();
    engine().second_pass().untrain_prefetchers();
  }

  // Valid until the next window.
  const Window& run(Operations each, bool with_timeline = false);
  // The same in steps. Each gives the window so far; only the last has its timeline.
  void open_window(Operations expected, bool with_timeline);
  const Window& extend_window(Operations each);
  void expect_twice_as_many();
  const Window& close_window();
  Timeline take_timeline() { return std::move(window_->timeline); }

  // As run(), but in windows short enough for the pace to settle.
  void warm_up_for(Operations each);
  // A cache with a lifetime misses by the clock, and the clock goes by the misses. So each window
  // runs at the pace that the time model gave the last, unless an operation's time is known.
  void set_operation_time(Nanoseconds time) {
    operation_time_ = time;
    is_pacing_ = false;
  }
  [[nodiscard]] Nanoseconds now() {
    catch_up();
    return engine().now();
  }

  // Runs on without the model, if it must, to where the checksum is taken.
  Checksum checksum();
  [[nodiscard]] const FootprintCounter& footprint() const { return footprint_; }
  [[nodiscard]] std::uint64_t accesses() const { return position(); }

 private:
  // Of the whole run.
  struct Totals {
    Interpreter::Counts executed;
    std::array<std::uint64_t, max_tags> slow_paths{}, paths_while_patching{};
    CollectionCounts collections;
    std::uint64_t lines = 0;
  };

  Engine& engine();
  void consume(std::span<const Access> batch, Account account) override;
  void model(std::span<const Access> accesses, Account account);
  void finish_relayed(Batch& batch, Account account);
  // Until the model has seen every access so far.
  void catch_up();
  Tally& tally_of(Account account) { return window_->tallies[static_cast<std::size_t>(account)]; }
  void set_pace(Nanoseconds operation_time, Operations each_in_window);
  void execute(Operations each);
  void execute_and_record(Operations each);
  [[nodiscard]] double instructions_per_operation() const;

  Workload& workload_;
  const Machine& machine_;
  std::uint64_t seed_;
  Observer* observer_;
  std::optional<std::uint64_t> draw_ = 0;
  alignas(128) std::optional<Engine> engine_;
  FootprintCounter footprint_;
  Interleaving threads_;
  std::optional<FrameSurvey> survey_;
  Operations to_survey_ = 0;
  RecentLines* skimming_ = nullptr;
  bool is_passing_ = false;

  std::unique_ptr<Window> window_ = std::make_unique<Window>();
  Totals before_window_;
  std::optional<TimelineRecorder> recorder_;
  bool is_recording_ = false, is_pacing_;
  std::vector<Prefetch> prefetches_;
  std::optional<Nanoseconds> operation_time_;
  Operations done_ = 0, planned_ = 0;  // by each thread
  std::optional<Relay> relay_;         // last, since its thread uses the others
};

}  // namespace heapline::sim
