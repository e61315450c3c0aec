#include "sim/warm_up.hpp"

#include <algorithm>
#include <bit>
#include <boost/math/special_functions/gamma.hpp>

#include "sim/counting.hpp"

namespace heapline::sim {
namespace {

// Over all threads. A count of so many varies by about a quarter of the precision that is promised.
constexpr Operations first_operations = 1U << 16;
constexpr std::uint64_t most_first_accesses = 1U << 25;
// After so many accesses, only the mutator's cold misses keep a run skimming, if they would show.
constexpr std::uint64_t freely_skimmed_accesses = 12'000'000;
constexpr std::uint64_t most_skimmed_accesses = 400'000'000, most_settling_accesses = 24'000'000;
// In misses an operation, and an access.
constexpr double negligible_cold_misses = 0.002, negligible_misses = 0.01,
                 negligible_share = 0.0005;
// In sizes of the last level: so many lines fill most of its sets, and so many more all of them.
constexpr double nearly_filling = 1.25, filling = 1.6;
// A heap has aged once so many times its first objects' bytes have been allocated.
constexpr std::uint64_t turnovers = 2;
constexpr Bytes largest_aged_heap = 96_MiB;
constexpr std::uint64_t most_cycles_in_a_round = 16;

double ratio(std::uint64_t count, std::uint64_t each) {
  return static_cast<double>(count) / static_cast<double>(each);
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
        machine_(machine),
        last_level_(machine.last_cache()),
        line_(machine.l1d->line.value),
        threads_(workload.runtime().threads.size()),
        capacity_(ratio(last_level_.size.value.count() * caches_for(last_level_, threads_),
                        line_.count())),
        objects_(objects_of(workload)),
        recent_(address_space_of(workload), line_, static_cast<std::uint64_t>(filling * capacity_),
                objects_) {}

  WarmUp skim(const std::optional<RunLengths>& paired_with) {
    done_.run_length = first_length();
    // One of a pair ends where the other did, once its heap has aged as long.
    const Operations most = paired_with && can_age() ? paired_with->skimmed : ~Operations{0};
    const std::optional<Operations> round = age(paired_with ? paired_with->skimmed : 0);
    const Operations wanted =
        std::max(done_.run_length, done_.skimmed + simulation_.still_to_survey());
    if (done_.skimmed < wanted / 2) rounds_.run_at_least(wanted / 2 - done_.skimmed, step_);
    if (done_.skimmed < wanted) watch(wanted - done_.skimmed);
    for (const Operations start = round ? done_.skimmed : 0;
         !is_settled_ && !is_full() && done_.skimmed < most;) {
      done_.has_filled = simulation_.accesses() <= most_skimmed_accesses;
      if (!done_.has_filled) break;
      watch((done_.skimmed - start) / 2);
    }
    if (paired_with && paired_with->skimmed >= done_.skimmed + rounds_.length())
      rounds_.run_about(paired_with->skimmed - done_.skimmed, step_);
    if (round) rounds_.span_full_collections(*round);
    fill_caches();
    return done_;
  }

 private:
  static AddressRange objects_of(Workload& workload) {
    const Heap& heap = workload.runtime().heap;
    if (workload.plan().allocates()) return {heap.whole().start, heap.eden().end};
    return {heap.old().start,
            heap.old().start + std::max(heap.old().size(), workload.heap_bytes())};
  }

  [[nodiscard]] bool can_age() const {
    return workload_.plan().allocates() && workload_.plan().needs.initial <= largest_aged_heap;
  }

  void pass(Operations each) {
    simulation_.pass(each);
    done_.skimmed += each;
  }

  [[nodiscard]] bool is_full() const {
    return static_cast<double>(recent_.first_touches().all) >= nearly_filling * capacity_;
  }

  // A kernel need not own up to its weight, so a few operations show it.
  Operations first_length() {
    const Operations usual =
        std::max<Operations>(2, first_operations / threads_ / workload_.kernel().weight());
    step_(std::min<Operations>(usual / 2, 64));
    const std::uint64_t affordable =
        most_first_accesses * done_.skimmed / (simulation_.accesses() + 1);
    const Operations rest =
        (workload_.cycle() - done_.skimmed % workload_.cycle()) % workload_.cycle();
    can_age() ? pass(rest) : step_(rest);
    return std::clamp<Operations>(std::bit_floor(affordable), 2, usual);
  }

  // Replaces most objects, and then lets a full collection close their gaps. Gives a round's length
  // if those come often enough to be part of it, as what the first cycle promoted shows.
  std::optional<Operations> age(Operations at_least) {
    const HeapPlan& plan = workload_.plan();
    if (!plan.allocates()) return std::nullopt;
    const Operations needed =
        plan.needs.initial * turnovers / (plan.needs.per_operation * threads_);
    const Operations ageing = std::max(needed, at_least);
    if (!can_age()) {
      done_.ageing_left_out = needed;
      return std::nullopt;
    }
    const Heap& heap = workload_.runtime().heap;
    const Collector& collector = workload_.runtime().collector;
    const Bytes promoted = heap.old().size() - std::min(heap.old().size(), workload_.heap_bytes());
    const bool has_rounds =
        heap.old_room() * collector.counts().young <= promoted * most_cycles_in_a_round;
    for (const Operations cycle = workload_.cycle();
         has_rounds || done_.skimmed + cycle < ageing;) {
      const std::uint64_t cycles = collector.young_since_full() + 1;
      const bool may_end = has_rounds && done_.skimmed + cycle + cycles * cycle / 8 >= ageing &&
                           (heap.old_room() < plan.eden || cycles >= Rounds::most_cycles);
      if (!may_end) {
        pass(cycle);
        continue;
      }
      step_(cycle);
      if (collector.young_since_full() > 0 && cycles < Rounds::most_cycles) continue;
      preloads_ = true;
      is_settled_ = objects_.size() <= last_level_.size.value;
      return cycles * cycle;
    }
    return std::nullopt;
  }

  // A line that is touched for the first time would be a miss that the steady state lacks. But the
  // heap's objects can be put into the caches beforehand, as far as they fit.
  void watch(Operations at_least) {
    // Only the end tells how things stand now.
    const Operations watched = rounds_.whole(at_least / 4);
    step_(rounds_.whole(at_least) - watched);
    const auto of_all = recent_.first_touches(), of_mutator = recent_.mutators_first_touches();
    const std::uint64_t accesses = simulation_.accesses();
    const Operations operations = rounds_.run_at_least(watched, step_) * threads_;
    preloads_ = preloads_ || ratio(recent_.first_touches().watched - of_all.watched, operations) >
                                 negligible_cold_misses / 2;
    const double spared = preloads_ ? 1 - share_left_out(last_level_, objects_.size()) : 0;
    const auto cold_misses = [&](RecentLines::FirstTouches now, RecentLines::FirstTouches before) {
      return ratio(now.all - before.all, operations) -
             spared * ratio(now.watched - before.watched, operations);
    };
    const double would_show = std::max(
        negligible_misses, negligible_share * ratio(simulation_.accesses() - accesses, operations));
    is_settled_ = cold_misses(recent_.first_touches(), of_all) <= negligible_cold_misses ||
                  (2 * simulation_.accesses() > freely_skimmed_accesses &&
                   cold_misses(recent_.mutators_first_touches(), of_mutator) <= would_show);
  }

  // Untouched objects come first, as the oldest, from the heap's end: a scan would get there last.
  void fill_caches() {
    double room = filling * capacity_ - static_cast<double>(recent_.first_touches().all);
    std::vector<Access> untouched;
    for (Bytes offset = line_ * (objects_.size() / line_); preloads_ && room > 0 && offset > 0_B;) {
      offset = offset - line_;
      if (recent_.has_touched(objects_.start + offset)) continue;
      untouched.push_back(made_up_load(objects_.start + offset));
      room -= 1;
      if (untouched.size() < 1024) continue;
      simulation_.preload(untouched);
      untouched.clear();
    }
    simulation_.preload(untouched);
    const std::span<const Access> last = recent_.last_accesses();
    if (threads_ > 1) share_out(last);
    simulation_.preload(last);
    simulation_.untrain_prefetchers();
  }

  // Only a line's last toucher is known, so each cache first reads the newest lines that it can
  // hold. The last touches follow, and their stores make the other cores' copies stale.
  void share_out(std::span<const Access> last) {
    std::vector<Access> reads;
    for (std::size_t core = 0; core < threads_; ++core) {
      std::size_t lines = 0;
      for (const auto& cache : {machine_.l1d, machine_.l2, machine_.l3}) {
        if (cache && caches_for(*cache, threads_) > 1 && core % cache->shared_by.value == 0)
          lines = std::max<std::size_t>(lines, cache->size.value / line_);
      }
      reads.clear();
      for (const Access& access : last.last(std::min(lines, last.size()))) {
        reads.push_back({access.address, access.site, AccessKind::load, access.bytes,
                         static_cast<std::uint8_t>(core)});
      }
      simulation_.preload(reads);
    }
  }

  Simulation& simulation_;
  Workload& workload_;
  Rounds& rounds_;
  const Machine& machine_;
  const Cache& last_level_;
  Bytes line_;
  std::size_t threads_;
  double capacity_;  // in lines of the L1
  AddressRange objects_;
  RecentLines recent_;
  WarmUp done_;
  bool is_settled_ = false, preloads_ = false;
  Rounds::Step step_ = [this](Operations each) {
    simulation_.skim(each, recent_);
    done_.skimmed += each;
  };
};

// The order of last touches is all that LRU goes by. A cache with another policy must take in its
// size a few times over, and a lifetime has to pass.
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
    const bool lifetime_passes = machine_.l3 && matters(Metric::l2_misses) &&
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
    if (!cache || cache->policy.kind == Policy::Kind::lru || !matters(misses)) return false;
    return counts_.at(misses) < static_cast<double>(3 * lines_in_all(*cache, threads_));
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
  settle(std::max<Operations>(1, done.run_length / 16));
  const Operations paired = paired_with ? paired_with->modelled_warmup() : 0;
  const Operations lead_in = lead_in_for(done.run_length, workload.cycle());
  while (paired_with ? done.modelled + lead_in < paired : !settler.is_done())
    settle(paired_with ? std::min(done.modelled, paired - lead_in - done.modelled) : done.modelled);
  return done;
}

}  // namespace heapline::sim
