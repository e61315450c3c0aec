#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "workload/kernels/kernel.hpp"

namespace heapline {

// For each thread.
struct RunLengths {
  Operations warmup = 0, operations = 0;
  Operations skimmed = 0;  // the start of the warm-up, which the model does not see one by one

  [[nodiscard]] Operations modelled_warmup() const { return warmup - skimmed; }
  bool operator==(const RunLengths&) const = default;
};

// One point of a sweep.
struct Scenario {
  const KernelKind* kernel = nullptr;
  Parameters parameters;  // every key of the kernel that has a value
  std::uint64_t seed = 1;
  // For each thread. Empty: automatic.
  std::optional<Operations> warmup{}, operations{};
  // Instructions of the program that each get a site of their own, named by site_apart().
  std::vector<std::size_t> sites_apart{};
  // Which of the seed's draws of page frames the simulator takes. Empty: a typical one.
  std::optional<std::uint64_t> frame_draw = 0;
  // Automatic lengths follow these, so that two scenarios count the same operations.
  std::optional<RunLengths> paired_with{};
  // By which the native arm moves the heap's start.
  std::optional<Bytes> arena_offset{};

  bool operator==(const Scenario&) const = default;
};

// The keys that every kernel takes beside its own.
const std::vector<ParameterSpec>& common_parameters();
const ParameterSpec& common_parameter(std::string_view name);
std::vector<ParameterSpec> parameters_of(const KernelKind& kernel);
// Each key at its default.
Parameters default_parameters(const KernelKind& kernel);

const BarrierKind& barrier_named(std::string_view name);
Layout layout_of(const Parameters& parameters);
HeapSettings heap_settings_of(const Parameters& parameters);

// A scenario worked out as far as it can be without allocating its heap.
class Blueprint {
 public:
  explicit Blueprint(const Scenario& scenario, Backing backing = Backing::for_hardware);
  Blueprint(const Scenario& scenario, const BarrierKind& kind,
            Backing backing = Backing::for_hardware);
  Blueprint(const Blueprint&) = delete;
  Blueprint& operator=(const Blueprint&) = delete;

  const BarrierKind& barrier;
  HeapSettings settings;
  Types types;
  std::unique_ptr<Kernel> kernel;
  HeapPlan plan;
};

std::optional<Conflict> conflict_between(const BarrierKind& barrier, const Layout& layout);
std::optional<Conflict> conflict_in(const Scenario& scenario);

}  // namespace heapline
