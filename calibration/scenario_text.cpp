#include "calibration/scenario_text.hpp"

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

}  // namespace heapline
