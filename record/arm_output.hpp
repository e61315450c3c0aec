#pragma once

#include "native/measurement.hpp"
#include "record/run.hpp"

// What the arms give goes into a scenario's record here, and is not used again: arm_output.cpp
// and measured_output.cpp.
namespace heapline {

void clear_predictions(ScenarioRecord& record);
// It replaces any earlier one.
void add_prediction(ScenarioRecord& record, const sim::Prediction& prediction);
// Why an explanation's listing has no measurements, until they have been tried.
inline constexpr std::string_view listing_awaits_native_arm = "the native arm did not run";
// After the prediction that it explains.
void add_explanation(ScenarioRecord& record, const sim::Explanation& explanation);
void add_measurement(ScenarioRecord& record, const native::Measurement& measurement);
// One side less another, in each metric that a source gave for enough of their common samples.
PairedFigures paired_figures(const native::Measurement& side, const native::Measurement& reference,
                             Part part);

}  // namespace heapline
