#include "sim/prediction.hpp"

#include <fmt/format.h>

#include "hwmodel/traits.hpp"
#include "sim/counting.hpp"
#include "sim/predicted_time.hpp"
#include "sim/simulation.hpp"
#include "sim/warm_up.hpp"

namespace heapline::sim {
namespace {

// Less would not show in a range.
constexpr double least_swing = 0.0005;

MetricValues per_operation(MetricValues counts, Operations operations, const Absences& absent) {
  std::erase_if(counts, [&](const auto& entry) { return absent.contains(entry.first); });
  for (auto& [metric, value] : counts) value /= static_cast<double>(operations);
  return counts;
}

Traffic traffic_of(const Tally& tally, Operations operations, const Absences& absent) {
  Traffic traffic{per_operation(total_counts(tally), operations, absent), {}};
  for (std::size_t site = 0; site < tally.size(); ++site) {
    if (tally[site].is_empty()) continue;
    const MetricValues counts = tally[site].counts();
    traffic.sites.emplace(tag_name(static_cast<std::uint8_t>(site)),
                          per_operation(counts, operations, absent));
  }
  return traffic;
}

void record(Prediction& prediction, const Simulation::Window& window) {
  const auto rate = [&](std::uint64_t count) {
    return static_cast<double>(count) / static_cast<double>(window.operations);
  };
  prediction.mutator =
      traffic_of(window.of(Account::mutator), window.operations, prediction.absent);
  prediction.mutator.metrics[Metric::instructions] = rate(window.executed.instructions);
  prediction.mutator.metrics[Metric::fences] = rate(window.executed.fences);
  Traffic collector =
      traffic_of(window.of(Account::collector), window.operations, prediction.absent);
  if (!collector.sites.empty()) prediction.collector = std::move(collector);
  prediction.runtime_calls = rate(window.executed.runtime_calls);
  prediction.collections = window.collections;
  for (std::size_t path = 0; path < window.slow_paths.size(); ++path) {
    if (window.slow_paths[path] == 0) continue;
    prediction.slow_paths.emplace(tag_name(static_cast<std::uint8_t>(path)),
                                  rate(window.slow_paths[path]));
  }
}

void mark_absent(Absences& absent, std::initializer_list<Metric> metrics,
                 const std::string& reason) {
  for (const Metric metric : metrics) absent[metric] = reason;
}

// What the generated code did becomes the first calls, and the patching takes its place.
void record_patching(Prediction& prediction, const Simulation::Window& window) {
  const std::string why =
      "patching is the runtime's C++, whose code is not modelled; see first_calls";
  prediction.first_calls = std::move(prediction.mutator);
  mark_absent(prediction.absent,
              {Metric::instructions, Metric::fences, Metric::mispredicts, Metric::l1i_misses,
               Metric::l2_code_misses, Metric::itlb_misses},
              why);
  if (!prediction.absent.contains(Metric::ns)) mark_absent(prediction.absent, time_metrics, why);
  prediction.mutator =
      traffic_of(window.of(Account::patching), window.operations, prediction.absent);
  prediction.runtime_calls += 1;
}

void record_invalidations(Prediction& prediction, const Simulation::Window& window,
                          const Parameters& parameters) {
  const std::uint64_t cost = parameters.count("invalidation_ns");
  if (cost == 0)
    prediction.absent[Metric::invalidation_ns] = "the scenario sets no invalidation_ns";
  const auto charge = [&](Traffic& traffic, std::uint64_t count) {
    const double each = static_cast<double>(count) / static_cast<double>(window.operations);
    traffic.metrics[Metric::invalidations] = each;
    if (cost > 0) traffic.metrics[Metric::invalidation_ns] = each * static_cast<double>(cost);
  };
  const std::uint8_t path = SlowPath{"invalidation"}.number();
  if (!prediction.first_calls) return charge(prediction.mutator, window.slow_paths[path]);
  charge(prediction.mutator, window.paths_while_patching[path]);
  charge(*prediction.first_calls, window.slow_paths[path] - window.paths_while_patching[path]);
}

}  // namespace

Absences metrics_lacking_in(const Machine& machine, Bytes page) {
  Absences absent;
  if (const Words missing = missing_speeds(machine); !missing.empty()) {
    mark_absent(
        absent, time_metrics,
        machine.speeds.ghz == 0
            ? "the machine model has no speeds; a profile or `heapline calibrate` gives them"
            : fmt::format("the machine model has no {}", fmt::join(missing, ", ")));
  }
  const auto lacks = [&](std::string_view level, std::initializer_list<Metric> metrics) {
    mark_absent(absent, metrics, fmt::format("the machine model has no {}", level));
  };
  if (machine.prefetchers == Prefetchers{}) {
    lacks("prefetcher", {Metric::l1d_prefetches, Metric::l2_prefetches});
  }
  if (!machine.walks.read_tables || !machine.dtlb) {
    lacks("walks that read tables", {Metric::page_table_reads, Metric::page_table_l2_misses});
  }
  if (!machine.l2) {
    lacks("l2",
          {Metric::l2_misses, Metric::l2_load_misses, Metric::l2_code_misses, Metric::l2_fills,
           Metric::l2_prefetches, Metric::l2_write_backs, Metric::page_table_l2_misses});
  }
  if (!machine.l3) lacks("l3", {Metric::l3_misses, Metric::l3_load_misses, Metric::l3_write_backs});
  const std::size_t tlb_levels = tlbs_for(machine, page).size();
  if (tlb_levels < 2) lacks("stlb", {Metric::page_walks});
  if (tlb_levels < 1) lacks("dtlb", {Metric::dtlb_misses, Metric::page_walks});
  if (!machine.l1i) lacks("l1i", {Metric::l1i_misses, Metric::l2_code_misses});
  if (!machine.itlb) lacks("itlb", {Metric::itlb_misses});
  return absent;
}

namespace {

Absences unpredictable_metrics(const Machine& machine, const Arena& arena) {
  Absences absent = metrics_lacking_in(machine, page_size(arena.pages()));
  if (absent.contains(Metric::ns))
    absent[Metric::mispredicts] =
        "branches are followed only by the time model, which lacks speeds";
  if (arena.code().size == 0_B) {
    mark_absent(absent,
                {Metric::l1i_misses, Metric::l2_code_misses, Metric::itlb_misses,
                 Metric::invalidations, Metric::invalidation_ns},
                "the kernel has no code heap");
  }
  return absent;
}

const Simulation::Window& warm_up_and_count(Prediction& prediction, Simulation& simulation,
                                            Workload& workload, const Scenario& scenario,
                                            const Machine& machine, Observer* observer) {
  const bool timed = !prediction.absent.contains(Metric::ns);
  const auto begin = [&] {
    if (observer != nullptr) observer->begin_counting();
  };
  const auto count_exactly = [&](Operations operations) -> const Simulation::Window& {
    begin();
    return simulation.run(prediction.operations = operations, timed);
  };
  if (scenario.warmup) {
    const Operations length =
        scenario.operations ? *scenario.operations : usual_run_length(workload);
    simulation.plan(*scenario.warmup + length);
    simulation.warm_up_for(prediction.warmup = *scenario.warmup);
    return count_exactly(length);
  }

  Rounds rounds(workload);
  const std::optional<RunLengths>& paired = scenario.paired_with;
  const WarmUp warm = warm_up(simulation, workload, machine, rounds, paired);
  prediction.skimmed = warm.skimmed;
  const Operations lead_in = lead_in_for(warm.run_length, workload.cycle());
  prediction.warmup = warm.skimmed + warm.modelled + lead_in;
  prediction.ageing_left_out = warm.ageing_left_out;
  if (scenario.operations) {
    // Only counting can show that it has come to rest, so an automatic count ends the warm-up.
    if (paired) {
      simulation.run(lead_in);
    } else {
      const Counted trial =
          count_in_rounds(simulation, rounds, {lead_in, warm.run_length, true, false});
      prediction.warmup += trial.operations;
      prediction.steady = warm.has_filled && trial.holds_still;
    }
    prediction.round = rounds.length();
    simulation.plan(prediction.warmup + *scenario.operations);
    return count_exactly(*scenario.operations);
  }
  const Counted counted = count_in_rounds(
      simulation, rounds,
      {lead_in, paired ? paired->operations : warm.run_length, !paired, timed, begin});
  prediction.operations = counted.operations;
  prediction.round = rounds.length();
  prediction.steady = warm.has_filled && counted.holds_still;
  prediction.swings = counted.swings;
  return counted.window;
}

}  // namespace

Bytes memory_to_predict(const Scenario& scenario, const Machine& machine) {
  constexpr Bytes all_else = 96_MiB;
  return Blueprint(scenario, Backing::for_model).plan.memory() +
         memory_of_engine(machine, scenario.parameters.count("threads")) + all_else;
}

Prediction predict(const Scenario& scenario, const Machine& machine, Observer* observer) {
  Workload workload(scenario, Backing::for_model);
  return predict(workload, scenario, machine, observer);
}

Prediction predict(Workload& workload, const Scenario& scenario, const Machine& machine,
                   Observer* observer) {
  Simulation simulation(workload, machine, scenario.seed, observer);
  simulation.survey_frames(scenario.frame_draw);

  Prediction prediction;
  prediction.absent = unpredictable_metrics(machine, workload.runtime().heap.arena());
  const Simulation::Window& counted =
      warm_up_and_count(prediction, simulation, workload, scenario, machine, observer);
  if (observer != nullptr) observer->end_counting();
  const FrameSurvey& survey = simulation.survey();
  record(prediction, counted);
  prediction.frame_draw = simulation.frame_draw();
  prediction.by_draw = survey.figures(prediction.mutator.metrics, prediction.frame_draw);
  if (!prediction.absent.contains(Metric::ns))
    add_time(prediction, simulation.take_timeline(), machine,
             !scenario.warmup && !scenario.operations);
  std::erase_if(prediction.swings, [&](const auto& entry) {
    return !prediction.mutator.metrics.contains(entry.first) ||
           reach_of(entry.second) < least_swing;
  });
  if (workload.patches_methods()) record_patching(prediction, counted);
  if (!workload.program().methods.empty())
    record_invalidations(prediction, counted, scenario.parameters);
  prediction.heap_bytes = workload.heap_bytes();
  prediction.lines = simulation.footprint().lines();
  prediction.new_lines = counted.new_lines;
  prediction.pages = simulation.footprint().pages();
  prediction.period = simulation.footprint().period();
  prediction.checksum = simulation.checksum();
  return prediction;
}

}  // namespace heapline::sim
