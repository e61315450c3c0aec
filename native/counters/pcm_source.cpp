#include "native/counters/pcm_source.hpp"

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "hwmodel/profiles.hpp"
#include "native/counters/event_source.hpp"

namespace heapline::native {
namespace {

// What is left of an event once the cost of starting and stopping PCM is taken off.
struct NetCount {
  std::string event;
  double count;
  double overhead;
  double instructions;  // of its pass
};

class PcmCounter final : public EventCounter {
 public:
  PcmCounter(PcmCore pcm, std::size_t events_per_pass)
      : pcm_(std::move(pcm)), events_per_pass_(events_per_pass) {}

  EventCounts count(const Events& events, const Subject& subject) override {
    std::set<CpuNumber> cpus;
    for (const Worker& worker : subject.workers) cpus.insert(worker.cpu);

    std::vector<NetCount> net_counts;
    for (const Events& pass : split_into_passes(events, events_per_pass_)) {
      subject.prepare_region();
      const PcmCounts full = count_with_pcm(pcm_, pass, cpus, subject.run_region);
      const PcmCounts empty = count_with_pcm(pcm_, pass, cpus, [] {});
      for (std::size_t i = 0; i < pass.size(); ++i) {
        net_counts.push_back({.event = pass[i].name,
                              .count = std::max(0.0, full.events[i] - empty.events[i]),
                              .overhead = empty.events[i],
                              .instructions = full.instructions});
      }
    }

    // PCM can't tell when the kernel lends its counters to another program. Every pass runs as
    // many operations, so passes that saw different numbers of instructions give that away.
    const auto [fewest, most] = std::ranges::minmax(net_counts, {}, &NetCount::instructions);
    const double disagreement = most.instructions / fewest.instructions - 1;
    EventCounts counts;
    for (const NetCount& net : net_counts) {
      counts[net.event] = Total{net.count, net.overhead + net.count * disagreement};
    }
    return counts;
  }

  // Starting pcm-core evicts some of the kernel's lines.
  [[nodiscard]] std::chrono::nanoseconds shortest_region() const override {
    return std::chrono::milliseconds(25);
  }

 private:
  PcmCore pcm_;
  std::size_t events_per_pass_;
};

std::unique_ptr<EventCounter> open_pcm_counter(PcmCore pcm, CpuNumber cpu) {
  const std::size_t events_per_pass = pcm_events_per_pass(pcm, cpu);
  return std::make_unique<PcmCounter>(std::move(pcm), events_per_pass);
}

// With Hyper-Threading on Haswell, Linux runs events d0 to d3 only beside one other, because of an
// erratum. pcm-core always asks for all counters at once, so it would count nothing.
EventTable without_what_pcm_cannot_schedule(EventTable table) {
  const std::optional<NearestProfile> profile = nearest_profile(identify_cpu().value());
  int smt = 0;
  std::ifstream("/sys/devices/system/cpu/smt/active") >> smt;
  if (smt == 0 || !profile || !profile->exact || profile->name != "haswell") return table;
  std::erase_if(table.sums, [&](const auto& sum) {
    if ((sum.second.front().config & 0xfc) != 0xd0) return false;
    table.absent[sum.first] = "PCM can't count it on Haswell with Hyper-Threading; perf can";
    return true;
  });
  return table;
}

}  // namespace

std::unique_ptr<CounterSource> open_pcm(const Machine& host) {
  const CpuNumber cpu = host.cpu.value();
  // PCM goes first: where it can't work at all, a missing event table is beside the point.
  auto counter = open_pcm_counter(find_pcm_core(), cpu);
  return open_event_source(without_what_pcm_cannot_schedule(host_event_table()), std::move(counter),
                           cpu);
}

std::unique_ptr<RegionCounter> open_pcm(CpuNumber cpu, PcmCore pcm, EventTable table) {
  return open_event_source(std::move(table), open_pcm_counter(std::move(pcm), cpu), cpu);
}

}  // namespace heapline::native
