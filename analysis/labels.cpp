#include "analysis/labels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace heapline {

std::string value_text(const Scenario& scenario, std::string_view key) {
  const ParameterValue* value = scenario.parameters.find(key);
  if (value == nullptr) return "";
  const auto is_size = [&](const ParameterSpec& spec) {
    return spec.name == key &&
           (spec.kind == ParameterSpec::Kind::size || spec.kind == ParameterSpec::Kind::byte_count);
  };
  const auto* count = std::get_if<std::uint64_t>(value);
  return count != nullptr && std::ranges::any_of(scenario.kernel->parameters, is_size)
             ? exact_size(Bytes{*count})
             : to_text(*value);
}

std::string settings_text(const Scenario& scenario, const Texts& keys, bool in_bytes) {
  Texts settings;
  for (const std::string& key : keys) {
    if (const ParameterValue* value = scenario.parameters.find(key))
      settings.push_back(key + '=' + (in_bytes ? to_text(*value) : value_text(scenario, key)));
  }
  return fmt::to_string(fmt::join(settings, " "));
}

Texts unusual_keys(const Scenario& scenario) {
  const Parameters defaults = default_parameters(*scenario.kernel);
  Texts keys;
  for (const auto& [key, value] : scenario.parameters) {
    if (defaults.find(key) == nullptr || *defaults.find(key) != value) keys.push_back(key);
  }
  return keys;
}

Labels::Labels(const Run& run) {
  const auto add_differing = [&](const Parameters& own, const Parameters& other) {
    for (const auto& [key, value] : own) {
      const bool is_same = other.find(key) != nullptr && *other.find(key) == value;
      if (!is_same && std::ranges::count(swept_, key) == 0) swept_.push_back(key);
    }
  };
  for (const ScenarioRecord& record : run.scenarios) {
    const Scenario& first = run.scenarios.front().scenario;
    mixes_kernels_ = mixes_kernels_ || record.scenario.kernel != first.kernel;
    add_differing(first.parameters, record.scenario.parameters);
    add_differing(record.scenario.parameters, first.parameters);
  }
  if (mixes_kernels_) swept_.clear();
  std::ranges::stable_sort(swept_, {}, [&](const std::string& key) {
    const Parameters& first = run.scenarios.front().scenario.parameters;
    const auto place = std::ranges::find_if(first, [&](const auto& p) { return p.first == key; });
    return std::pair(key == "barrier", place - first.begin());
  });
}

Texts Labels::keys_of(const Scenario& scenario) const {
  return mixes_kernels_ ? unusual_keys(scenario) : swept_;
}

std::string Labels::with_kernel(const Scenario& scenario, std::string settings) const {
  if (!mixes_kernels_ && !settings.empty()) return settings;
  return std::string(trimmed(fmt::format("{} {}", scenario.kernel->name, settings)));
}

std::string Labels::of(const Scenario& scenario) const {
  return with_kernel(scenario, settings_text(scenario, keys_of(scenario)));
}

std::string Labels::name_of(const Scenario& scenario) const {
  return with_kernel(scenario, settings_text(scenario, keys_of(scenario), true));
}

std::string Labels::apart_from(std::string_view key, const Scenario& scenario) const {
  Texts keys = keys_of(scenario);
  std::erase(keys, key);
  return settings_text(scenario, keys);
}

}  // namespace heapline
