#include <fmt/format.h>

#include "cli/command.hpp"
#include "hwmodel/host_memory.hpp"
#include "hwmodel/load_machine.hpp"
#include "native/bench.hpp"
#include "native/probe/probe_source.hpp"
#include "workload/heap/arena.hpp"
#include "workload/x86/executable_code.hpp"

namespace heapline::commands::doctor {

constexpr double well_read = 0.05;  // how far off the probe may be, in the share that misses

struct Options {
  std::optional<CpuNumber> cpu;
};

void add_flags(CLI::App& command, Options& options) { add_cpu_flag(command, options.cpu); }

// `examine` says what it found, or throws.
Json outcome_of(std::string_view check, const std::function<std::string()>& examine) {
  try {
    return {{"check", check}, {"works", true}, {"detail", examine()}};
  } catch (const Unavailable& why) {
    return {{"check", check}, {"works", false}, {"detail", why.cause()}, {"remedy", why.remedy()}};
  } catch (const InputError& error) {
    return {{"check", check}, {"works", false}, {"detail", error.what()}};
  }
}

std::string examine_caches(const Machine& host) {
  Texts levels;
  for (const auto& [name, member] : cache_levels) {
    if (host.*member)
      levels.push_back(fmt::format("{} {}", name, format_size((host.*member)->size.value)));
  }
  return fmt::to_string(fmt::join(levels, ", "));
}

std::string examine_tlbs(const Machine& host) {
  if (!host.stlb) {
    throw Unavailable("CPUID does not describe both levels",
                      "give dtlb and stlb in a machine file with base = \"host\"");
  }
  return fmt::format("{} and {} entries; source: {}", host.dtlb.value().entries.value,
                     host.stlb->entries.value, host.stlb->entries.source);
}

std::string examine_huge_pages(bool coloured_views) {
  constexpr Bytes size = 16_MiB;
  Arena arena({size, size, Pages::huge, coloured_views});
  arena.carve(size);
  const std::string found =
      fmt::format("{:.0f}% of a trial mapping got 2 MiB pages", 100 * arena.huge_page_share());
  if (arena.huge_page_share() >= enough_huge_pages) return found;
  throw Unavailable(found,
                    coloured_views
                        ? "as root: echo advise > /sys/kernel/mm/transparent_hugepage/shmem_enabled"
                        : "as root: echo madvise > /sys/kernel/mm/transparent_hugepage/enabled");
}

std::string examine_native_arm(const native::Bench& bench) {
  const std::uint8_t only_returns[] = {0xC3};
  x86::ExecutableCode(only_returns).entry<void()>()();
  return fmt::format("on CPU {}; up to {} threads", static_cast<unsigned>(bench.host().cpu.value()),
                     bench.topology().cpus().size());
}

std::string examine_source(native::Bench bench, std::string_view source) {
  bench.open(source);
  if (source != "probe") return "counts misses";
  const Pinning pinning(bench.topology(), bench.host().cpu.value());
  const native::ProbeCheck check = native::check_probe(bench.host());
  if (check.where_half_miss.empty()) {
    throw Unavailable("it can read no level: " + check.absent.at(Metric::l1d_misses),
                      "use a machine with a PMU, or --arms sim");
  }
  Texts readings;
  double worst = 0;
  for (const auto& [metric, ratio] : check.where_half_miss) {
    readings.push_back(
        fmt::format("{} {:.2f} ±{:.2f}", name_of(metric), ratio.value, ratio.high - ratio.value));
    worst = std::max(worst, std::abs(ratio.value - 0.5));
  }
  std::string text = fmt::format(
      "{}: where half should miss, it reads {}",
      worst <= well_read
          ? "reads well"
          : fmt::format("reads poorly, off by {:.2f}, which widens its intervals", worst),
      fmt::join(readings, ", "));
  for (const auto& [metric, reason] : check.absent)
    text += fmt::format("; no {}, since {}", name_of(metric), reason);
  return text;
}

Exit act(const Options& options, const Output& output) {
  const std::optional<CpuNumber> cpu = options.cpu;
  Json checks{outcome_of("caches", [&] { return examine_caches(load_machine("host", cpu)); }),
              outcome_of("TLBs", [&] { return examine_tlbs(load_machine("host", cpu)); }),
              outcome_of("memory", [] { return format_size(available_memory()) + " available"; }),
              outcome_of("huge pages", [] { return examine_huge_pages(false); }),
              outcome_of("huge pages, zgc", [] { return examine_huge_pages(true); }),
              outcome_of("native arm", [&] { return examine_native_arm(native::Bench(cpu)); })};
  std::string automatic;
  for (const std::string_view source : native::source_names()) {
    checks.push_back(
        outcome_of(source, [&] { return examine_source(native::Bench(cpu), source); }));
    if (automatic.empty() && checks.back()["works"]) automatic = source;
  }

  std::string table =
      automatic.empty()
          ? "No counter source works here.\n\n"
          : fmt::format("Misses can be measured here: --counters auto takes {}.\n\n", automatic);
  for (const Json& check : checks) {
    table += fmt::format("{:<17}{:<5}{}\n", check["check"].get<std::string>(),
                         check["works"] ? "yes" : "no", check["detail"].get<std::string>());
    if (check.contains("remedy"))
      table += fmt::format("{:<22}remedy: {}\n", "", check["remedy"].get<std::string>());
  }
  const Json json{{"checks", checks}, {"auto", automatic.empty() ? Json() : Json(automatic)}};
  output.print(table, json, checks);
  return Exit::done;
}

const Command command("doctor", "Say what works on this machine, and how to mend what doesn't",
                      usual_formats, add_flags, act);

}  // namespace heapline::commands::doctor
