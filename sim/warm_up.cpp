#include "sim/warm_up.hpp"

#include <algorithm>
#include <bit>
#include <boost/math/special_functions/gamma.hpp>

namespace heapline::sim {
namespace {

// Over all threads. A count of so many varies by a fifth of the precision that is promised.
constexpr Operations first_operations = 1U << 17;
constexpr std::uint64_t most_first_accesses = 1U << 24;
constexpr std::uint64_t most_skimmed_accesses = 400'000'000, most_settling_accesses = 24'000'000;
// In misses an operation.
constexpr double negligible_cold_misses = 0.002, negligible_misses = 0.01;
// A heap has aged once so many times its first objects' bytes have been allocated.
constexpr double turnovers = 2.5;
constexpr Bytes largest_aged_heap = 96_MiB;
constexpr std::uint64_t most_cycles_in_a_round = 16;

double ratio(std::uint64_t count, std::uint64_t each) {
  return static_cast<double>(count) / static_cast<double>(each);
}

const Cache& last_level_of(const Machine& machine) {
  return machine.l3 ? *machine.l3 : machine.l2 ? *machine.l2 : *machine.l1d;
}

std::uint64_t lines_in_all(const Cache& cache, std::size_t cores) {
  return cache.size.value / cache.line.value * caches_for(cache, cores);
}

// The share of so many lines that find their set full, if they fall into sets at random.
double share_left_out(const Cache& cache, Bytes memory) {
  const double ways = cache.ways.value;
  const double mean = ways * ratio(std::max(memory, 1_B).count(), cache.size.value.count());
  return boost::math::gamma_p(ways, mean) - ways / mean * boost::math::gamma_p(ways + 1, mean);
}

class Skimmer {
 public:
  Skimmer(Simulation& simulation, Workload& workload, const Machine& machine, Rounds& rounds)
      : simulation_(simulation),
        workload_(workload),
        rounds_(rounds),
        last_level_(last_level_of(machine)),
        line_(machine.l1d->line.value),
        threads_(workload.runtime().threads.size()),
        objects_{heap().old().start,
                 heap().old().start + std::max(heap().old().size(), workload.heap_bytes())},
        enough_lines_(2 * lines_in_all(last_level_, threads_) * last_level_.line.value.count() / line_.count()),
        recent_(address_space_of(workload), line_, enough_lines_, objects_) {}

  WarmUp skim(const std::optional<RunLengths>& paired_with) {
    const Operations length = done_.run_length = first_length();
    const Operations wanted = std::max({length, done_.skimmed + simulation_.still_to_survey(), ageing()});
    if (done_.skimmed < wanted / 2 || rounds_.ends_with_full_collection())
      rounds_.run_at_least(wanted / 2 - std::min(wanted / 2, done_.skimmed), step_);
    while (done_.skimmed < wanted || (!is_settled_ && !is_full())) {
      if (simulation_.accesses() > most_skimmed_accesses) {
        done_.has_filled = is_settled_ || is_full();
        break;
      }
      watch(done_.skimmed < wanted ? wanted - done_.skimmed : done_.skimmed);
    }
    if (paired_with && paired_with->skimmed > done_.skimmed + rounds_.length() / 2)
      rounds_.run_about(paired_with->skimmed - done_.skimmed, step_);
    fill_caches();
    return done_;
  }

 private:
  [[nodiscard]] const Heap& heap() const { return workload_.runtime().heap; }
  [[nodiscard]] bool is_full() const { return recent_.touched() >= enough_lines_; }

  // A kernel need not own up to its weight, so a few operations show it.
  Operations first_length() {
    const Operations usual =
        std::max<Operations>(2, first_operations / threads_ / workload_.kernel().weight());
    step_(std::min<Operations>(usual / 2, 64));
    const std::uint64_t affordable = most_first_accesses * done_.skimmed / (simulation_.accesses() + 1);
    if (const Operations into_cycle = done_.skimmed % workload_.cycle(); into_cycle > 0)
      step_(workload_.cycle() - into_cycle);
    return std::clamp<Operations>(std::bit_floor(affordable), 2, usual);
  }

  // How many operations that takes. What the first cycle promoted shows how long a round will be.
  Operations ageing() {
    const HeapNeeds& needs = workload_.plan().needs;
    if (!workload_.plan().allocates()) return 0;
    const auto operations = static_cast<Operations>(
        turnovers * ratio(needs.initial.count(), needs.per_operation.count() * threads_));
    if (needs.initial > largest_aged_heap) {
      done_.ageing_left_out = operations;
      return 0;
    }
    const CollectionCounts& collections = workload_.runtime().collector.counts();
    const Bytes promoted = heap().old().size() - std::min(heap().old().size(), objects_.size());
    if (heap().old_room() * collections.young <= promoted * most_cycles_in_a_round)
      rounds_.end_with_full_collections();
    return operations;
  }

  // A line that is touched for the first time would be a miss that the steady state lacks. But the
  // heap's objects can be put into the caches beforehand, as far as they fit.
  void watch(Operations at_least) {
    const std::uint64_t all = recent_.touched(), objects = recent_.touched_watched();
    const Operations operations = rounds_.run_at_least(at_least, step_) * threads_;
    const double of_all = ratio(recent_.touched() - all, operations);
    const double of_objects = ratio(recent_.touched_watched() - objects, operations);
    preloads_ = of_all > negligible_cold_misses && objects_.size() / line_ <= enough_lines_;
    const double spared = preloads_ ? 1 - share_left_out(last_level_, objects_.size()) : 0;
    is_settled_ = of_all - spared * of_objects <= negligible_cold_misses;
  }

  void fill_caches() {
    std::vector<Access> untouched;
    const Site site{"preload"};
    for (Address at = objects_.start; preloads_ && at < objects_.end; at += line_) {
      if (!recent_.has_touched(at)) untouched.push_back({at, site, AccessKind::load, 8, 0});
      if (untouched.size() == 1024) simulation_.preload(std::exchange(untouched, {}));
    }
    simulation_.preload(untouched);
    simulation_.preload(recent_.last_accesses());
  }

  Simulation& simulation_;
  Workload& workload_;
  Rounds& rounds_;
  const Cache& last_level_;
  Bytes line_;
  std::size_t threads_;
  AddressRange objects_;
  std::uint64_t enough_lines_;
  RecentLines recent_;
  WarmUp done_;
  bool is_settled_ = false, preloads_ = false;
  Rounds::Step step_ = [this](Operations each) {
    simulation_.skim(each, recent_);
    done_.skimmed += each;
  };
};

// The order of last touches is all that LRU goes by, for one core. Another policy, or a cache of
// one core among several, needs to take in its size again a few times; a lifetime has to pass.
class Settler {
 public:
  Settler(Simulation& simulation, const Machine& machine, std::size_t threads)
      : simulation_(simulation), machine_(machine), threads_(threads), start_(simulation.now()) {}

  void run(Operations each) {
    const Simulation::Window& window = simulation_.run(each);
    operations_ += window.operations;
    accesses_ += window.accesses;
    for (const Account account : {Account::mutator, Account::collector, Account::patching}) {
      for (const auto& [metric, count] : total_counts(window.of(account))) counts_[metric] += count;
    }
  }

  [[nodiscard]] bool is_done() const {
    const bool lifetime_passes =
        machine_.l3 && matters(Metric::l2_misses) &&
        simulation_.now() - start_ < 2 * machine_.l3->lifetime;
    return accesses_ > most_settling_accesses ||
           !(lifetime_passes || is_taking_in(machine_.l2, Metric::l2_misses) ||
             is_taking_in(machine_.l3, Metric::l3_misses));
  }

 private:
  [[nodiscard]] bool matters(Metric misses) const {
    return counts_.at(misses) > negligible_misses * static_cast<double>(operations_);
  }

  [[nodiscard]] bool is_taking_in(const std::optional<Cache>& cache, Metric misses) const {
    if (!cache || !matters(misses)) return false;
    const std::uint64_t times = cache->policy.kind != Policy::Kind::lru ? 3
                                : caches_for(*cache, threads_) > 1      ? 2
                                                                        : 0;
    return counts_.at(misses) < static_cast<double>(times * lines_in_all(*cache, threads_));
  }

  Simulation& simulation_;
  const Machine& machine_;
  std::size_t threads_;
  Nanoseconds start_;
  MetricValues counts_;
  Operations operations_ = 0;
  std::uint64_t accesses_ = 0;
};

}  // namespace

Operations usual_run_length(Workload& workload) {
  constexpr Operations usual = 1U << 20;
  // At least two, since a copying collection alternates between two spaces.
  return Rounds(workload).whole(std::max<Operations>(
      2, usual / workload.runtime().threads.size() / workload.kernel().weight()));
}

WarmUp warm_up(Simulation& simulation, Workload& workload, const Machine& machine, Rounds& rounds,
               const std::optional<RunLengths>& paired_with) {
  WarmUp done = Skimmer(simulation, workload, machine, rounds).skim(paired_with);
  Settler settler(simulation, machine, workload.runtime().threads.size());
  const auto settle = [&](Operations each) {
    settler.run(each);
    done.modelled += each;
  };
  // Counting may start within a cycle, but must start in the first one of a round.
  settle(std::max<Operations>(1, std::min(done.run_length / 8, rounds.ends_with_full_collection() ? workload.cycle() / 2 : done.run_length)));
  const Operations paired = paired_with ? paired_with->warmup - paired_with->skimmed : 0;
  const Operations slack = rounds.ends_with_full_collection() ? rounds.length() / 2 : 0;
  while (paired_with ? done.modelled + slack < paired : !settler.is_done()) {
    if (rounds.ends_with_full_collection()) {
      rounds.run_at_least(1, settle);
    } else {
      settle(paired_with ? std::min(done.modelled, paired - done.modelled) : done.modelled);
    }
  }
  return done;
}

}  // namespace heapline::sim
