#include "record/arm_output.hpp"

#include <fmt/core.h>

namespace heapline {
namespace {

void add_traffic(Observations& part, const sim::Traffic& traffic) {
  part.total.predicted = traffic.metrics;
  for (const auto& [site, metrics] : traffic.sites) part.sites[site].predicted = metrics;
}

}  // namespace

void clear_predictions(ScenarioRecord& record) {
  for (const Part part : all_parts) {
    record.parts[part].total.predicted.clear();
    for (auto& site : record.parts[part].sites) site.second.predicted.clear();
    std::erase_if(record.parts[part].sites, [](const auto& site) { return site.second.empty(); });
  }
  for (Aside& aside : record.asides) aside.twin.clear();
  record.simulated.reset();
}

void add_prediction(ScenarioRecord& record, const sim::Prediction& prediction) {
  clear_predictions(record);
  add_traffic(record.parts[prediction.first_calls ? Part::patching : Part::mutator],
              prediction.mutator);
  if (prediction.first_calls) add_traffic(record.parts.first_calls, *prediction.first_calls);
  if (prediction.collector) add_traffic(record.parts.collector, *prediction.collector);
  record.heap_bytes = prediction.heap_bytes;
  record.simulated = {.warmup = prediction.warmup,
                      .operations = prediction.operations,
                      .steady = prediction.steady,
                      .period = prediction.period,
                      .runtime_calls = prediction.runtime_calls,
                      .checksum = prediction.checksum,
                      .lines = prediction.lines,
                      .pages = prediction.pages,
                      .collections = prediction.collections,
                      .slow_paths = prediction.slow_paths,
                      .absent = prediction.absent,
                      .by_draw = prediction.by_draw,
                      .frame_draw = prediction.frame_draw,
                      .skimmed = prediction.skimmed,
                      .round = prediction.round,
                      .swings = prediction.swings};
}

void add_explanation(ScenarioRecord& record, const sim::Explanation& explanation) {
  Explanation& own = record.explanation.emplace();
  own.why_listing_not_measured = listing_awaits_native_arm;
  own.causes[record.main_part()] = explanation.mutator;
  own.causes.first_calls = explanation.first_calls.value_or(sim::Causes{});
  own.causes.collector = explanation.collector.value_or(sim::Causes{});
  const auto list = [&](const std::string& body, const std::vector<sim::ListedInstruction>& lines) {
    for (const sim::ListedInstruction& line : lines) {
      own.listing.push_back({body, line.offset, line.text, line.site, line.instruction,
                             line.is_idle, Observed{line.predicted}});
    }
  };
  const sim::Listing& listing = explanation.listing;
  list("loop", listing.loop);
  for (std::size_t method = 0; method < listing.methods.size(); ++method)
    list(fmt::format("method {}", method), listing.methods[method]);
  for (const auto& [site, predicted] : listing.runtime_sites)
    own.listing.push_back({.body = "runtime", .site = site, .figures = {predicted}});
}

}  // namespace heapline
