#include "calibration/suite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "workload/kernels/registry.hpp"

namespace heapline {

Scenario scenario_from_text(std::string_view text) {
  std::istringstream words{std::string(text)};
  std::string word;
  words >> word;
  const auto& kinds = kernel_kinds();
  const KernelKind* kernel =
      kinds.at(std::ranges::find(kinds, word, &KernelKind::name) - kinds.begin());
  Scenario scenario{kernel, default_parameters(*kernel)};
  const std::vector<ParameterSpec> specs = parameters_of(*kernel);
  while (words >> word) {
    const std::string key = word.substr(0, word.find('='));
    const ParameterSpec& spec =
        specs.at(std::ranges::find(specs, key, &ParameterSpec::name) - specs.begin());
    scenario.parameters.set(key, spec.read(word.substr(key.size() + 1), {std::string(text)}));
  }
  return scenario;
}

std::vector<Scenario> validation_suite(const Machine& host) {
  const std::uint64_t l1 = host.l1d->size.value.count();
  const std::uint64_t l2 = (host.l2 ? host.l2->size.value : 1_MiB).count();
  const std::uint64_t reach = (4_KiB * (host.stlb ? host.stlb->entries.value : 2048)).count();
  std::vector<Scenario> suite;
  const auto add = [&](std::string_view text) { suite.push_back(scenario_from_text(text)); };
  const auto add_sizes = [&](std::string_view text, const std::vector<std::uint64_t>& sizes) {
    for (const std::uint64_t size : sizes) add(fmt::format(fmt::runtime(text), size));
  };

  add_sizes("random-read bytes={}", {l1 / 2, l1 * 2, l1 * 4, l2 * 3 / 4, l2 * 3 / 2, l2 * 3});
  add_sizes("random-read bytes={}", {reach * 3 / 4, reach * 2, reach * 4, (512_MiB).count()});
  add_sizes("random-read bytes={} pages=2m", {reach * 4});
  add_sizes("byte-array-touch size={}", {l2 * 2, reach / 2});

  add_sizes("pointer-chase bytes={}", {l1 / 4, l1 * 4, l2 * 5 / 8, l2 * 4, reach * 5 / 8});
  add("pointer-chase bytes=200MiB");
  add_sizes("pointer-chase bytes={} barrier=brooks", {l1 * 4, reach * 3});
  add_sizes("pointer-chase bytes={} barrier=shenandoah-lrb", {l2 * 3});
  add_sizes("pointer-chase bytes={} barrier=shenandoah-generational", {l1 * 6});
  add_sizes("pointer-chase bytes={} barrier=zgc layout=wide-refs", {reach / 2});
  add_sizes("pointer-chase bytes={} barrier=zgc-generational layout=wide-refs", {l2 / 2});

  for (const std::string barrier : {"none", "brooks"}) {
    add_sizes("read-cache-pressure size={} barrier=" + barrier, {16, 256, 1024});
    add_sizes("read-cache-pressure size={} index_bits=high barrier=" + barrier, {32, 64, 128, 256});
  }
  add("read-cache-pressure size=64 index_bits=high barrier=zgc layout=wide-refs");
  add("read-cache-pressure size=128 index_bits=high barrier=shenandoah-lrb layout=compact");

  for (const std::string barrier : {"none", "card", "card-conditional", "g1", "g1-two-tables"})
    add("cross-region-stores barrier=" + barrier);
  for (const std::string barrier : {"none", "card", "g1", "shenandoah-generational"})
    add("tree-fragger live_mb=8 barrier=" + barrier);
  add("tree-fragger live_mb=2 barrier=zgc-generational layout=wide-refs");
  add("tree-fragger live_mb=2 barrier=g1-two-tables phase=marking");
  add_sizes("random-graph rows={} barrier=card-conditional", {10, 100, 300});
  add("random-graph rows=100 barrier=zgc layout=wide");

  add_sizes("tree-fragger live_mb={} action=read", {1, 12, 96});
  add("tree-fragger live_mb=12 action=read replaced_percent=100");
  add_sizes("array-walk size={}", {8192, 200'000});
  add("array-walk size=200000 placement=depth-first");
  add("nmethod-patching methods=500 fields=4 barrier=g1");
  add("code-heap-churn cold_methods=1000 calls=1000");
  return suite;
}

}  // namespace heapline
