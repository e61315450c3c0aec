#include "workload/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "workload/barriers/registry.hpp"

namespace heapline {
namespace {

// In the order of their enumerations.
const Words page_words{"4k", "2m"};
const Words phase_words{"idle", "marking", "relocating"};
const Words placement_words{"allocation", "sliding", "breadth-first", "depth-first"};
const Words copy_order_words{"address", "first-touch"};

constexpr Bytes compressed_reach = 32_GiB - 8_B;
constexpr Bytes largest_heap = 1024_GiB;

template <class Enumeration>
Enumeration chosen(const Parameters& parameters, std::string_view key, const Words& words) {
  return static_cast<Enumeration>(index_of_word(parameters.word(key), words, key, {}));
}

HeapSettings placed(HeapSettings settings, std::optional<Bytes> offset, Backing backing) {
  settings.backing = backing;
  settings.arena_offset = offset;
  return settings;
}

Words layout_words() {
  Words words;
  for (const LayoutKind& layout : layout_kinds) words.push_back(layout.name);
  return words;
}

Words barrier_words() {
  Words words;
  for (const BarrierKind* barrier : barrier_kinds()) words.push_back(barrier->name);
  return words;
}

std::optional<Conflict> conflict_with_kernel(const Scenario& scenario) {
  const Parameters defaults = default_parameters(*scenario.kernel);
  for (const std::string_view key : scenario.kernel->fixed_keys) {
    const ParameterValue* const given = scenario.parameters.find(key);
    const ParameterValue* const usual = defaults.find(key);
    if (given == nullptr || (usual != nullptr && *given == *usual)) continue;
    return Conflict{key,
                    fmt::format("{} {}, so {} = {} can't apply to it", scenario.kernel->name,
                                scenario.kernel->why_fixed, key, to_text(*given)),
                    "leave the key out"};
  }
  return std::nullopt;
}

std::optional<Conflict> conflict_with_barrier(const Blueprint& blueprint, const Parameters& given) {
  const BarrierKind& barrier = blueprint.barrier;
  const Phase phase = blueprint.settings.phase;
  if (auto conflict = conflict_between(barrier, blueprint.types.layout())) return conflict;
  if ((phase == Phase::marking && !barrier.marks) ||
      (phase == Phase::relocating && !barrier.relocates)) {
    return Conflict{"phase",
                    fmt::format("{} has no concurrent {} phase", barrier.name, given.word("phase")),
                    "`heapline list` shows each barrier's phases"};
  }
  return std::nullopt;
}

std::optional<Conflict> conflict_with_size(const Blueprint& blueprint) {
  const HeapPlan& plan = blueprint.plan;
  if (plan.needs.initial > largest_heap) {
    return Conflict{"heap_mb",
                    fmt::format("the heap would hold {}, and the limit is {}",
                                format_size(plan.needs.initial), format_size(largest_heap)),
                    "make it smaller"};
  }
  if (plan.settings.size && *plan.settings.size < plan.smallest_size()) {
    return Conflict{
        "heap_mb",
        fmt::format("a heap of {} can't hold this scenario", format_size(*plan.settings.size)),
        fmt::format("set heap_mb to at least {}, or leave it out",
                    align_up(plan.smallest_size(), 1_MiB) / 1_MiB)};
  }
  if (blueprint.types.layout().kind.compressed_references && plan.span() > compressed_reach) {
    return Conflict{
        "layout",
        fmt::format("the heap needs {} of memory, and compressed references reach 32 GiB",
                    format_size(plan.span())),
        "use a smaller heap, or a layout with wide references"};
  }
  return std::nullopt;
}

}  // namespace

const std::vector<ParameterSpec>& common_parameters() {
  using Kind = ParameterSpec::Kind;
  static std::vector<ParameterSpec> specs{
      ParameterSpec::one_of("barrier", "the first in a sweep is the baseline", barrier_words()),
      ParameterSpec::one_of("layout", "the format of headers and references", layout_words()),
      {"alignment", "of objects, in bytes", Kind::power_of_two, 8U, 8, 256},
      ParameterSpec::one_of("pages", "the size of the heap's pages", page_words),
      ParameterSpec::one_of("phase", "what the collector is doing meanwhile", phase_words),
      {"threads", "mutator threads, each on a core of its own", Kind::count, 1U, 1, 256},
      ParameterSpec::one_of("placement", "how collections order objects", placement_words),
      {"heap_mb",
       "MiB of heap; sized to fit if left out",
       Kind::count,
       {},
       1,
       largest_heap / 1_MiB},
      {"period", "operations between restarts of the phase, and refinements", Kind::count, 100'000U,
       16, 1'000'000'000},
      {"evacuated_percent", "of the old objects' bytes, while relocating", Kind::count, 25U, 1,
       100},
      {.name = "copy_order",
       .summary = "of the copies made while relocating; address if left out",
       .kind = Kind::choice,
       .choices = copy_order_words},
  };
  Words& barriers = specs.front().choices;
  if (barriers.size() < barrier_kinds().size()) barriers = barrier_words();  // a plugin added some
  return specs;
}

const ParameterSpec& common_parameter(std::string_view name) {
  return *std::ranges::find(common_parameters(), name, &ParameterSpec::name);
}

std::vector<ParameterSpec> parameters_of(const KernelKind& kernel) {
  std::vector<ParameterSpec> specs = kernel.parameters;
  specs.insert(specs.end(), common_parameters().begin(), common_parameters().end());
  return specs;
}

Parameters default_parameters(const KernelKind& kernel) {
  Parameters parameters;
  for (const ParameterSpec& spec : parameters_of(kernel)) {
    if (spec.preset) parameters.set(spec.name, *spec.preset);
  }
  return parameters;
}

const BarrierKind& barrier_named(std::string_view name) {
  return *barrier_kinds()[index_of_word(name, barrier_words(), "barrier", {})];
}

Layout layout_of(const Parameters& parameters) {
  return {.kind = layout_kinds.at(chosen<std::size_t>(parameters, "layout", layout_words())),
          .alignment = Bytes{parameters.count("alignment")},
          .forwarding_word = barrier_named(parameters.word("barrier")).forwarding_word};
}

HeapSettings heap_settings_of(const Parameters& parameters) {
  const bool sized = parameters.find("heap_mb") != nullptr;
  return {.pages = chosen<Pages>(parameters, "pages", page_words),
          .phase = chosen<Phase>(parameters, "phase", phase_words),
          .placement = chosen<Placement>(parameters, "placement", placement_words),
          .threads = parameters.count("threads"),
          .size = sized ? std::optional{1_MiB * parameters.count("heap_mb")} : std::nullopt,
          .evacuated_percent = static_cast<unsigned>(parameters.count("evacuated_percent")),
          .coloured_views = barrier_named(parameters.word("barrier")).coloured_views,
          .copy_order = parameters.find("copy_order") != nullptr
                            ? chosen<CopyOrder>(parameters, "copy_order", copy_order_words)
                            : CopyOrder::address};
}

Blueprint::Blueprint(const Scenario& scenario, Backing backing)
    : Blueprint(scenario, barrier_named(scenario.parameters.word("barrier")), backing) {}

Blueprint::Blueprint(const Scenario& scenario, const BarrierKind& kind, Backing backing)
    : barrier(kind),
      settings(placed(heap_settings_of(scenario.parameters), scenario.arena_offset, backing)),
      types(layout_of(scenario.parameters)),
      kernel(scenario.kernel->make({scenario.parameters, scenario.seed, settings, kind, types})),
      plan(settings, kernel->needs()) {}

std::optional<Conflict> conflict_between(const BarrierKind& barrier, const Layout& layout) {
  if (!barrier.needs_wide_references || !layout.kind.compressed_references) return std::nullopt;
  return Conflict{"layout",
                  fmt::format("{} keeps colours in its pointers, so it can't have the {} layout",
                              barrier.name, layout.kind.name),
                  "use wide-refs, wide or compact-wide-refs"};
}

std::optional<Conflict> conflict_in(const Scenario& scenario) {
  if (auto conflict = conflict_with_kernel(scenario)) return conflict;
  const Blueprint blueprint(scenario);
  if (auto conflict = conflict_with_barrier(blueprint, scenario.parameters)) return conflict;
  if (auto conflict = blueprint.kernel->conflict()) return conflict;
  return conflict_with_size(blueprint);
}

}  // namespace heapline
