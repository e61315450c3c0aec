#include <fmt/format.h>
#include <unistd.h>

#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>

#include "calibration/model_fit.hpp"
#include "cli/command.hpp"
#include "hwmodel/host_memory.hpp"
#include "hwmodel/load_machine.hpp"
#include "hwmodel/machine_json.hpp"
#include "hwmodel/machine_toml.hpp"
#include "hwmodel/traits.hpp"
#include "native/bench.hpp"
#include "native/calibration/loop_timing.hpp"
#include "native/calibration/prefetcher_tests.hpp"
#include "record/result_folder.hpp"
#include "report/text_table.hpp"
#include "sim/time/pipeline.hpp"

namespace heapline::commands::calibrate {

struct Options {
  std::filesystem::path out;
  std::optional<CpuNumber> cpu;
  bool force = false;
};

void add_flags(CLI::App& command, Options& options) {
  command.add_option("--out", options.out, "The machine file to write")
      ->type_name("FILE")
      ->required();
  command.add_flag("--force", options.force, "Replace that file if it exists");
  add_cpu_flag(command, options.cpu);
}

using boost::math::statistics::median;

// Each goes through all loops, so that a noisy spell falls on one time of each and not on all of
// one.
constexpr int rounds = 4;
constexpr double noisy_spread = 0.1;

void require_writable(const Options& options) {
  std::error_code error;
  if (!options.force && std::filesystem::exists(options.out, error))
    throw InputError({options.out}, "exists already", "name another file, or add --force");
  const std::filesystem::path folder = std::filesystem::absolute(options.out, error).parent_path();
  if (options.out.empty() || is_directory(options.out, error) ||
      access(folder.c_str(), W_OK) != 0) {
    throw InputError({"--out"}, fmt::format("\"{}\" can't be written", options.out.string()),
                     "name a file in a folder that exists and is yours");
  }
}

// A CPU that no profile is near starts from any, since all that matters is then measured.
Machine starting_point(Machine host) {
  if (!host.l2) {
    throw Unavailable("calibration needs the sizes of the L1 and L2, and hwloc reports no L2",
                      "write a machine file by hand, on the base of a profile");
  }
  const Machine usual = load_machine("haswell");
  if (!host.dtlb) host.dtlb = usual.dtlb;
  if (!host.stlb) host.stlb = usual.stlb;
  if (!host.traits.contains("core.store_misses")) {
    set_trait(host, "core.store_misses",
              {std::max(host.speeds.fill_buffers, usual.speeds.fill_buffers), "assumed"});
  }
  for (const TraitSpec& spec : trait_specs()) {
    if (spec.is_speed() && !host.traits.contains(spec.name))
      set_trait(host, spec.name, usual.traits.at(spec.name));
  }
  host.notes.clear();
  return host;
}

void require_memory(const std::vector<TimedLoop>& loops) {
  Bytes needed;
  for (const TimedLoop& timed : loops) needed += timed.loop.spacing * timed.loop.items;
  if (const auto shortage = memory_shortage(needed, available_memory()))
    throw Unavailable("calibration " + *shortage, "stop other work, or use a profile");
}

// Drops the loops that didn't get their huge pages.
void time_loops(std::vector<TimedLoop>& loops, native::Team& team, Progress& progress) {
  std::vector<std::vector<double>> times(loops.size());
  for (int round = 0; round < rounds; ++round) {
    progress.begin(fmt::format("timing {} loops", loops.size()));
    for (std::size_t i = 0; i < loops.size(); ++i) {
      progress.step(loops[i].loop.description());
      if (const auto time = native::time_loop(loops[i].loop, team)) times[i].push_back(*time);
    }
  }
  for (std::size_t i = 0; i < loops.size(); ++i) {
    if (times[i].empty()) continue;
    loops[i].time = median(times[i]);
    loops[i].quickest = std::ranges::min(times[i]);
    loops[i].spread = std::log(std::ranges::max(times[i]) / loops[i].quickest) / rounds;
  }
  if (std::erase_if(loops, [](const TimedLoop& loop) { return loop.time == 0; }) > 0)
    tell("no huge pages could be had, so what they add to the TLBs' reach stays as assumed");
}

Json value_rows(const Json& machine, const Calibration& calibration, const Json& before) {
  Json rows = Json::array();
  for (const auto& [name, section] : machine.items()) {
    if (!section.contains("sources")) continue;
    for (const auto& [key, source] : section.at("sources").items()) {
      if (source != "calibrated") continue;
      const std::string whole_key = fmt::format("{}.{}", name, key);
      const auto error = calibration.errors.find(whole_key);
      rows.push_back({{"key", whole_key},
                      {"value", section.at(key)},
                      {"error", error == calibration.errors.end() ? Json() : Json(error->second)},
                      {"host had", before.value(name, Json::object()).value(key, Json())}});
    }
  }
  return rows;
}

std::string values_table(Json rows) {
  for (Json& row : rows) {
    const bool is_size = row["key"].get<std::string>().ends_with(".size");
    for (Json& cell : row) {
      if (cell.is_null()) cell = "";
      if (!cell.is_number()) continue;
      const auto number = cell.get<double>();
      cell = is_size         ? format_size(Bytes{static_cast<std::uint64_t>(number)})
             : number >= 100 ? fmt::format("{:.0f}", number)
                             : fmt::format("{:.3g}", number);
    }
  }
  return table_of_rows(rows);
}

Exit act(const Options& options, const Output& output) {
  require_writable(options);
  const native::Bench bench(options.cpu);
  Machine start = starting_point(bench.host());
  std::vector<TimedLoop> loops = calibration_loops(start);
  require_memory(loops);

  std::optional<Progress> progress(std::in_place, rounds + 2, "calibrating");
  {
    native::Team team(bench.topology(), bench.cpus_for(1));
    progress->begin("testing prefetchers");
    set_prefetchers(start, native::find_prefetchers(), "calibrated");
    time_loops(loops, team, *progress);
  }
  progress->begin("fitting");
  const Calibration calibration =
      fit_model(start, loops, [&](std::string_view key) { progress->step(key); });
  progress.reset();

  const std::string text =
      "# From `heapline calibrate`. An error is one standard deviation of the fit.\n" +
      machine_toml(calibration.machine, calibration.errors);
  if (const std::error_code error = replace_file(options.out, text)) {
    throw InputError({options.out}, fmt::format("can't be written ({})", error.message()),
                     "make room, or name another file");
  }

  Json json{{"machine", to_json(calibration.machine)}, {"loops", Json::array()}};
  json["values"] = value_rows(json["machine"], calibration, to_json(bench.host()));
  std::vector<double> errors, spreads;
  for (const TimedLoop& loop : loops) {
    const Nanoseconds fitted = sim::time_of(*loop.timeline, calibration.machine);
    errors.push_back(std::abs(fitted / loop.time - 1));
    spreads.push_back(loop.spread);
    json["loops"].push_back({{"loop", loop.loop.description()},
                             {"measured_ns", loop.time},
                             {"spread", loop.spread},
                             {"fitted_ns", fitted}});
  }
  const double typical = median(errors);
  const std::string table = fmt::format(
      "The model gives the times of {} loops within {:.0f}% at the median, and "
      "{:.0f}% at worst.\n\n{}",
      loops.size(), 100 * typical, 100 * std::ranges::max(errors), values_table(json["values"]));
  output.print(table, json, json["values"]);
  if (median(spreads) > noisy_spread) {
    tell(fmt::format(
        "the machine was noisy: times varied by {:.0f}%; calibrate again when it is idle",
        100 * median(spreads)));
  }
  tell(fmt::format("stored {0}; score it with `heapline validate --machine {0}`",
                   options.out.string()));
  return Exit::done;
}

const Command command("calibrate",
                      "Measure this machine, in under a minute, and write its machine file",
                      usual_formats, add_flags, act);

}  // namespace heapline::commands::calibrate
