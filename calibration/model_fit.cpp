#include "calibration/model_fit.hpp"

#include <algorithm>
#include <cmath>

#include "calibration/speed_fit.hpp"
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
  std::function<std::vector<Candidate>(const Machine&)> candidates;
};

Question choice(std::string_view key, Topic topic, Words speeds,
                const std::vector<TraitValue>& values) {
  const auto candidates = [=](const Machine& machine) {
    std::vector<Candidate> all{{machine}};
    for (const TraitValue& value : values) {
      if (machine.traits.contains(key) && machine.traits.at(key).value == value) continue;
      set_trait(all.emplace_back(machine).machine, key, {value, "calibrated"});
    }
    return all;
  };
  return {key, topic, std::move(speeds), candidates};
}

Question policy(std::string_view key, Topic topic, Words speeds, std::uint32_t ways) {
  std::vector<TraitValue> names;
  for (const char* name : {"lru", "plru", "random", "qlru-h00-m1-r0-u1", "qlru-h00-m2-r0-u0-umo",
                           "qlru-h00-m3-r0-u0-umo"}) {
    if (!policy_named(name)->misfit(ways)) names.emplace_back(name);
  }
  return choice(key, topic, std::move(speeds), names);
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

auto tlb_reaches(std::optional<Tlb> Machine::* level) {
  return [=](const Machine& machine) {
    std::vector<Candidate> all;
    const Tlb& reported = *(machine.*level);
    for (const std::uint32_t eighths : {8, 4, 5, 6, 7, 10, 12, 16, 32}) {
      const std::uint32_t ways = reported.ways.value * eighths / 8;
      const auto entries = static_cast<std::uint32_t>(ways * reported.sets());
      if (ways == 0 || reported.policy.misfit(ways)) continue;
      all.push_back({machine, static_cast<double>(entries)});
      if (ways == reported.ways.value) continue;
      all.back().machine.*level =
          Tlb{{entries, "calibrated"}, {ways, "calibrated"}, reported.policy};
    }
    return all;
  };
}

// What a guest gets may be so far from what is reported that no speed can be fitted until it is
// known.
std::vector<Question> questions_about_sharing(const Machine& machine) {
  std::vector<Question> questions;
  if (machine.l3) {
    const Words speeds{"l3.latency", "memory.latency_ns", "core.fill_buffers"};
    // A lifetime may have stood in for a share that was not yet known.
    const auto lifetimes_in_a_share = [](const Machine& shared) {
      const bool may_have = shared.l3->size.source == "calibrated" && shared.l3->lifetime > 0;
      return may_have ? l3_lifetimes(shared) : std::vector<Candidate>{};
    };
    questions = {{"l3.lifetime_us", Topic::l3, speeds, l3_lifetimes},
                 {"l3.size", Topic::l3, speeds, l3_shares},
                 {"l3.lifetime_us", Topic::l3, speeds, lifetimes_in_a_share}};
  }
  if (machine.walks.host_pages != HostPages::none) {
    questions.push_back(choice("walks.host_pages", Topic::host_pages,
                               {"l1d.latency", "l2.latency", "stlb.latency", "walks.latency"},
                               {std::string("4k"), std::string("2m")}));
  }
  return questions;
}

std::vector<Question> questions_about_the_core(const Machine& machine) {
  const std::string_view beyond_l2 = machine.l3 ? "l3.latency" : "memory.latency_ns";
  return {policy("l1d.policy", Topic::l1d, {"l2.latency"}, machine.l1d->ways.value),
          {"dtlb.entries", Topic::dtlb, {"stlb.latency"}, tlb_reaches(&Machine::dtlb)},
          policy("l2.policy", Topic::l2, {beyond_l2}, machine.l2->ways.value),
          policy("stlb.policy", Topic::stlb, {"walks.latency"}, machine.stlb->ways.value),
          {"stlb.entries", Topic::stlb, {"walks.latency"}, tlb_reaches(&Machine::stlb)},
          choice("core.fence_holds_loads", Topic::fences, {"core.fence"}, {true, false})};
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

void settle(const Question& question, Calibration& calibration, std::vector<TimedLoop> loops) {
  std::erase_if(loops, [&](const TimedLoop& loop) { return loop.topic != question.topic; });
  std::vector<Candidate> candidates = question.candidates(calibration.machine);
  if (candidates.empty()) return;
  // A guest on the core's other thread takes its share in spells, and the core is told without it.
  // Those in the L3 are always there.
  for (TimedLoop& loop : loops) {
    if (question.topic != Topic::l3 && loop.quickest > 0) loop.time = loop.quickest;
  }
  std::vector<double> misfits;
  for (Candidate& candidate : candidates) {
    simulate_all(loops, candidate.machine);
    misfits.push_back(
        fit_speeds(candidate.machine, calibration.machine, question.speeds, loops).misfit);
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
  if (best != 0) calibration.errors[question.key] = std::max(doubt, nearest / 2);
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
  const auto fit_every_speed = [&] {
    settling("speeds");
    simulate_all(loops, calibration.machine);
    return fit_speeds(calibration.machine, start, speeds, loops);
  };
  const auto settle_all = [&](const std::vector<Question>& questions) {
    for (const Question& question : questions) {
      settling(question.key);
      settle(question, calibration, loops);
    }
  };
  set_clock(calibration, *std::ranges::find(loops, Topic::clock, &TimedLoop::topic));
  settle_all(questions_about_sharing(start));
  fit_every_speed();
  settle_all(questions_about_the_core(start));
  calibration.errors.merge(fit_every_speed().errors);
  return calibration;
}

}  // namespace heapline
