#include "calibration/model_fit.hpp"

#include <algorithm>
#include <cmath>

#include "hwmodel/traits.hpp"
#include "sim/time/pipeline.hpp"

namespace heapline {
namespace {

// In chi squared. What the hardware reports of itself stands unless another value is clearly
// better.
constexpr double clearly_better = 10;
constexpr double about_as_good = 4;

struct Candidate {
  Machine machine;
  double value = 0;  // of a capacity
};

// A trait that can't be had by degrees: each candidate is simulated, and the speeds that could make
// up for it are fitted afresh. The first is the one in force.
struct Question {
  std::string_view key;
  Topic topic;
  Words speeds;
  std::vector<Candidate> candidates;
};

Question choice(const Machine& machine, std::string_view key, Topic topic, const Words& speeds,
                const std::vector<TraitValue>& values) {
  Question question{key, topic, speeds, {{machine}}};
  for (const TraitValue& value : values) {
    if (machine.traits.contains(key) && machine.traits.at(key).value == value) continue;
    set_trait(question.candidates.emplace_back(machine).machine, key, {value, "calibrated"});
  }
  return question;
}

std::vector<TraitValue> policies_for(std::uint32_t ways) {
  std::vector<TraitValue> names;
  for (const char* name : {"lru", "plru", "random", "qlru-h00-m1-r0-u1", "qlru-h00-m2-r0-u0-umo",
                           "qlru-h00-m3-r0-u0-umo"}) {
    if (!policy_named(name)->misfit(ways)) names.emplace_back(name);
  }
  return names;
}

// A share of the L3 keeps its ways, and has fewer sets in each slice.
std::vector<Candidate> l3_shares(const Machine& machine) {
  std::vector<Candidate> all;
  const Cache& l3 = *machine.l3;
  const Bytes step = l3.line.value * l3.ways.value * l3.slices;
  for (const std::uint64_t in_128 : {128, 96, 64, 48, 32, 24, 16, 8, 4, 2}) {
    const Bytes size = align_up(l3.size.value * in_128 / 128, step);
    all.push_back({machine, static_cast<double>(size.count())});
    if (in_128 < 128) all.back().machine.l3->size = {size, "calibrated"};
  }
  return all;
}

std::vector<Candidate> l3_lifetimes(const Machine& machine) {
  std::vector<Candidate> all;
  for (const double microseconds : {0, 150, 300, 450, 700, 1000, 1500, 2300, 3500, 6000, 12000}) {
    all.push_back({machine, microseconds});
    set_trait(all.back().machine, "l3.lifetime_us", {microseconds, "calibrated"});
  }
  return all;
}

std::vector<Candidate> tlb_reaches(const Machine& machine, std::optional<Tlb> Machine::* level) {
  std::vector<Candidate> all;
  const Tlb& reported = *(machine.*level);
  for (const std::uint32_t eighths : {8, 4, 5, 6, 7, 10, 12, 16, 32}) {
    const std::uint32_t ways = reported.ways.value * eighths / 8;
    const auto entries = static_cast<std::uint32_t>(ways * reported.sets());
    if (ways == 0 || reported.policy.misfit(ways)) continue;
    all.push_back({machine, static_cast<double>(entries)});
    if (ways == reported.ways.value) continue;
    all.back().machine.*level = Tlb{{entries, "calibrated"}, {ways, "calibrated"}, reported.policy};
  }
  return all;
}

// All cycles are thirds of a multiplication, which on Intel's big cores and on Zen is exact.
void set_clock(Calibration& calibration, TimedLoop& multiplies) {
  Machine& machine = calibration.machine;
  multiplies.simulate_on(machine);
  const double ghz =
      sim::time_of(*multiplies.timeline, machine) * machine.speeds.ghz / multiplies.time;
  const TraitSpec& spec = trait_spec("core.ghz");
  set_trait(machine, spec.name, {std::clamp(ghz, spec.least, spec.most), "calibrated"});
  calibration.errors[spec.name] = ghz * multiplies.spread;
}

void settle(Question question, Calibration& calibration, std::vector<TimedLoop> loops) {
  auto& [key, topic, speeds, candidates] = question;
  std::erase_if(loops, [&](const TimedLoop& loop) { return loop.topic != topic; });
  if (candidates.empty()) return;
  // A guest on the core's other thread takes its share in spells, and the core is told without it.
  // Those in the L3 are always there.
  for (TimedLoop& loop : loops) {
    if (topic != Topic::l3 && loop.quickest > 0) loop.time = loop.quickest;
  }
  std::vector<double> misfits;
  for (Candidate& candidate : candidates) {
    simulate_all(loops, candidate.machine);
    misfits.push_back(fit_speeds(candidate.machine, calibration.machine, speeds, loops).misfit);
  }
  std::size_t best = std::ranges::min_element(misfits) - misfits.begin();
  const double scatter = std::max(1.0, misfits[best] / static_cast<double>(loops.size()));
  if (misfits[0] - misfits[best] < clearly_better * scatter) best = 0;
  calibration.machine = candidates[best].machine;
  if (candidates[best].value == 0) return;

  // As far as others fit about as well, and at least halfway to the nearest that was tried.
  double doubt = 0;
  double nearest = INFINITY;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const double distance = std::abs(candidates[i].value - candidates[best].value);
    if (misfits[i] < misfits[best] + about_as_good) doubt = std::max(doubt, distance);
    if (distance > 0) nearest = std::min(nearest, distance);
  }
  if (best != 0) calibration.errors[key] = std::max(doubt, nearest / 2);
}

}  // namespace

Calibration fit_model(const Machine& start, std::vector<TimedLoop>& loops,
                      const std::function<void(std::string_view)>& settling) {
  Words speeds;
  for (const TraitSpec& spec : trait_specs()) {
    if (spec.is_speed() && start.traits.contains(spec.name) && spec.name != "core.ghz")
      speeds.push_back(spec.name);
  }
  Calibration calibration{start, {}};
  Machine& machine = calibration.machine;
  const auto fit_every_speed = [&] {
    settling("speeds");
    simulate_all(loops, machine);
    return fit_speeds(machine, start, speeds, loops);
  };
  const auto ask = [&](Question question) {
    settling(question.key);
    settle(std::move(question), calibration, loops);
  };
  set_clock(calibration, *std::ranges::find(loops, Topic::clock, &TimedLoop::topic));

  // What a guest gets may be so far from what is reported that no speed can be fitted until it is
  // known.
  if (start.l3) {
    const Words outer{"l3.latency", "memory.latency_ns", "core.fill_buffers"};
    ask({"l3.lifetime_us", Topic::l3, outer, l3_lifetimes(machine)});
    ask({"l3.size", Topic::l3, outer, l3_shares(machine)});
    // A lifetime may have stood in for a share that was not yet known.
    if (machine.l3->size.source == "calibrated" && machine.l3->lifetime > 0)
      ask({"l3.lifetime_us", Topic::l3, outer, l3_lifetimes(machine)});
  }
  if (start.walks.host_pages != HostPages::none) {
    ask(choice(machine, "walks.host_pages", Topic::pages,
               {"l1d.latency", "l2.latency", "stlb.latency", "walks.latency"},
               {std::string("4k"), std::string("2m")}));
  }
  fit_every_speed();

  const auto ask_policy = [&](std::string_view key, Topic topic, std::string_view speed,
                              const auto& level) {
    ask(choice(machine, key, topic, {speed}, policies_for(level->ways.value)));
  };
  ask_policy("l1d.policy", Topic::l1d, "l2.latency", start.l1d);
  ask({"dtlb.entries", Topic::dtlb, {"stlb.latency"}, tlb_reaches(machine, &Machine::dtlb)});
  ask_policy("l2.policy", Topic::l2, start.l3 ? "l3.latency" : "memory.latency_ns", start.l2);
  ask_policy("stlb.policy", Topic::stlb, "walks.latency", start.stlb);
  ask({"stlb.entries", Topic::stlb, {"walks.latency"}, tlb_reaches(machine, &Machine::stlb)});
  ask(choice(machine, "core.fence_holds_loads", Topic::fences, {"core.fence"}, {true, false}));
  calibration.errors.merge(fit_every_speed().errors);
  return calibration;
}

}  // namespace heapline
