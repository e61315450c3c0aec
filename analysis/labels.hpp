#pragma once

#include "record/run.hpp"

namespace heapline {

// Tells a run's scenarios apart in few words.
class Labels {
 public:
  explicit Labels(const Run& run);

  // Those that do not have the same value in every scenario, with the barrier last. Empty where
  // kernels are mixed, as in a validation: a label then has the kernel and all but its defaults.
  [[nodiscard]] const Texts& swept_keys() const { return swept_; }
  [[nodiscard]] bool mixes_kernels() const { return mixes_kernels_; }

  // "bytes=4MiB barrier=brooks"; the kernel's name if nothing is swept.
  [[nodiscard]] std::string of(const Scenario& scenario) const;
  // The same with sizes in bytes, as the names of tests have them.
  [[nodiscard]] std::string name_of(const Scenario& scenario) const;
  // Without the kernel and some keys. It may be empty.
  [[nodiscard]] std::string apart_from(const Words& keys, const Scenario& scenario) const;

 private:
  [[nodiscard]] Texts keys_of(const Scenario& scenario) const;
  [[nodiscard]] std::string with_kernel(const Scenario& scenario, std::string settings) const;

  Texts swept_;
  bool mixes_kernels_ = false;
};

// "barrier" or "layout", if only that sets scenarios against their baseline; else "scenario".
std::string_view kind_of_variant(const Baseline& baseline);
// What sets a scenario against its baseline: "g1", "size=16" or "barrier=zgc layout=wide".
std::string variant_name(const Scenario& scenario, const Baseline& baseline);
// The baseline's keys and values: "barrier=none".
std::string baseline_text(const Scenario& baseline_scenario, const Baseline& baseline);
// "4MiB" for a size, as --set takes it. Empty if the scenario lacks the key.
std::string value_text(const Scenario& scenario, std::string_view key);
// "bytes=4MiB barrier=brooks"
std::string settings_text(const Scenario& scenario, const Texts& keys);
// The same with sizes in bytes.
std::string settings_text(const Parameters& parameters, const Texts& keys);
// Those that do not have the same value in all, in the order in which they first come.
Texts varying_keys(const std::vector<const Parameters*>& all);
// Those whose values are not the kernel's defaults.
Texts unusual_keys(const Scenario& scenario);

}  // namespace heapline
