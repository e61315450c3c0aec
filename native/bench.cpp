#include "native/bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "hwmodel/load_machine.hpp"
#include "workload/x86/compiled_program.hpp"

namespace heapline::native {

struct SourceKind {
  std::string_view name;
  std::unique_ptr<CounterSource> (*open)(const Machine& host);
};

// A source NAME is a file in counters/ that defines open_NAME, which is declared here.
#define HEAPLINE_SOURCE(name)                                            \
  SourceKind {                                                           \
    #name, [](const Machine& host) {                                     \
      extern std::unique_ptr<CounterSource> open_##name(const Machine&); \
      return open_##name(host);                                          \
    }                                                                    \
  }

// From the most exact down.
constexpr std::array source_kinds{
    HEAPLINE_SOURCE(perf),
    HEAPLINE_SOURCE(pcm),
    HEAPLINE_SOURCE(probe),
};

Words source_names() {
  Words names;
  for (const SourceKind& kind : source_kinds) names.push_back(kind.name);
  return names;
}

Bench::Bench(std::optional<CpuNumber> cpu)
    : topology_(Topology::host()), host_(load_machine("host", cpu)) {
  if (!x86::runs_here) throw Unavailable("the native arm runs only on x86-64", "use --arms sim");
}

void Bench::open(std::string_view source) {
  const SourceKind& kind = source_kinds.at(index_of_word(source, source_names(), "source", {}));
  const Pinning pinning(topology_, host_.cpu.value());
  sources_.push_back({std::string(kind.name), kind.open(host_)});
}

std::string Bench::open_best() {
  std::vector<std::string> refusals;
  for (const std::string_view name : source_names()) {
    try {
      open(name);
      if (refusals.empty()) return fmt::format("{}, the most exact source", name);
      return fmt::format("{}, the most exact source that works ({})", name,
                         fmt::join(refusals, "; "));
    } catch (const Unavailable& refusal) {
      refusals.push_back(fmt::format("{}: {}", name, refusal.cause()));
    }
  }
  return fmt::format("none works, so only time is measured ({})", fmt::join(refusals, "; "));
}

std::vector<CpuNumber> Bench::cpus_for(std::size_t threads) const {
  std::vector<CpuNumber> cpus = topology_.cpus();
  if (threads > cpus.size()) {
    throw Unavailable(fmt::format("{} threads need a CPU each, and this process may use {}",
                                  threads, cpus.size()),
                      "use fewer threads, or --arms sim");
  }
  std::ranges::stable_partition(cpus, [&](CpuNumber cpu) { return cpu == host_.cpu; });
  cpus.resize(threads);
  return cpus;
}

}  // namespace heapline::native
