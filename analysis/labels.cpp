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

std::string settings_text(const Parameters& parameters, const Texts& keys) {
  Texts settings;
  for (const std::string& key : keys) {
    if (const ParameterValue* value = parameters.find(key))
      settings.push_back(key + '=' + to_text(*value));
  }
  return fmt::to_string(fmt::join(settings, " "));
}

std::string settings_text(const Scenario& scenario, const Texts& keys) {
  Parameters spelt;
  for (const std::string& key : keys) {
    if (scenario.parameters.find(key) != nullptr) spelt.set(key, value_text(scenario, key));
  }
  return settings_text(spelt, keys);
}

std::string baseline_text(const Scenario& baseline_scenario, const Baseline& baseline) {
  const Words keys = baseline.keys();
  return settings_text(baseline_scenario, Texts(keys.begin(), keys.end()));
}

std::string_view kind_of_variant(const Baseline& baseline) {
  const bool goes_by_name = baseline.key == "barrier" || baseline.key == "layout";
  return goes_by_name && baseline.others.empty() ? std::string_view(baseline.key) : "scenario";
}

std::string variant_name(const Scenario& scenario, const Baseline& baseline) {
  return kind_of_variant(baseline) == baseline.key ? value_text(scenario, baseline.key)
                                                   : baseline_text(scenario, baseline);
}

Texts varying_keys(const std::vector<const Parameters*>& all) {
  Texts keys;
  std::map<std::string, std::pair<ParameterValue, std::size_t>>
      first_values;  // and how many have it
  for (const Parameters* parameters : all) {
    for (const auto& [key, value] : *parameters) {
      const auto [seen, is_new] = first_values.try_emplace(key, value, 0);
      if (is_new) keys.push_back(key);
      seen->second.second += seen->second.first == value ? 1 : 0;
    }
  }
  std::erase_if(keys,
                [&](const std::string& key) { return first_values[key].second == all.size(); });
  return keys;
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
  std::vector<const Parameters*> all;
  for (const ScenarioRecord& record : run.scenarios) {
    mixes_kernels_ =
        mixes_kernels_ || record.scenario.kernel != run.scenarios.front().scenario.kernel;
    all.push_back(&record.scenario.parameters);
  }
  if (!mixes_kernels_) swept_ = varying_keys(all);
  std::ranges::stable_partition(swept_, [](const std::string& key) { return key != "barrier"; });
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
  return with_kernel(scenario, settings_text(scenario.parameters, keys_of(scenario)));
}

std::string Labels::apart_from(const Words& keys, const Scenario& scenario) const {
  Texts others = keys_of(scenario);
  for (const std::string_view key : keys) std::erase(others, key);
  return settings_text(scenario, others);
}

}  // namespace heapline
