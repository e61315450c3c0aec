#include "record/codec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hwmodel/machine_json.hpp"
#include "record/json_place.hpp"

namespace heapline::codec {

// Figures.

void code(Place place, Observation& observation) {
  place.may_hold("samples", observation.samples);
  require(observation.samples.size() != 1, "a figure has only one sample");
  Interval worked_out = place.out ? observation.interval() : Interval{};
  Interval& interval = observation.samples.empty() ? observation.summary : worked_out;
  code(place["value"], interval.value);
  code(place["low"], interval.low);
  code(place["high"], interval.high);
  code(place["source"], observation.source);
  place.may_hold("standard_error", interval.standard_error);
  require(place.out || !std::isnan(observation.interval().value + interval.low + interval.high),
          "a figure is no number");
  place.may_hold("set_aside", observation.set_aside);
  place.may_hold("doubt", observation.doubt);
  place.may_hold("caveat", observation.caveat);
}

// Where several sources counted, `measured_by` has the figures of each.
void code_sources(Place place, Observed& figures) {
  auto by_source = figures.also_measured;
  for (const auto& [metric, first] : figures.measured) {
    if (place.out && first.source != "clock") by_source[first.source][metric] = first;
  }
  if (by_source.size() > 1 || !figures.also_measured.empty() || place.in)
    place.holds("measured_by", by_source);
  if (place.out) return;
  for (const auto& [source, observations] : by_source) {
    for (const auto& [metric, observation] : observations) figures.add(metric, observation);
  }
}

void code(Place place, Observed& figures) {
  place.holds("predicted", figures.predicted);
  place.holds("measured", figures.measured);
  code_sources(place, figures);
  for (const auto& entry : figures.predicted)
    require(place.out || std::isfinite(entry.second), "a figure is no number");
}

void code(Place place, Paired& paired) {
  place.holds("source", paired.source);
  place.holds("samples", paired.samples);
  place.may_hold("doubt", paired.doubt);
  place.holds("reference", paired.reference);
  place.may_hold("best_form", paired.best_form);
  place.may_hold("worst_form", paired.worst_form);
  require(paired.samples.size() > 1 && paired.best_form.size() != 1 &&
              paired.best_form.size() == paired.worst_form.size(),
          "a difference has too few samples");
  require(place.out || !std::isnan(paired.interval().low + paired.reference),
          "a figure is no number");
}

void code(Place place, Aside& aside) {
  code_as(
      place["name"], aside.kind,
      [](AsideKind kind) { return std::string(aside_names[static_cast<std::size_t>(kind)]); },
      [](const std::string& word) {
        return static_cast<AsideKind>(index_of_word(word, aside_names, "name", {"apart"}));
      });
  place.may_hold("twin", aside.twin);
  place.may_hold("paired", aside.paired);
}

void code(Place place, Observations& part) {
  code(place, part.total);
  place.may_hold("paired", part.paired);
  if (place.out || place.has("sites"))
    code_named(place["sites"], part.sites, [](Place site, Observed& own) { code(site, own); });
}

// The part that is the operation, or a cycle's patching, has no key of its own.
template <class T>
void code_parts(Place place, PerPart<T>& parts, bool is_cycle) {
  code(place, is_cycle ? parts.patching : parts.mutator);
  place.may_hold("first_calls", parts.first_calls);
  place.may_hold("collector", parts.collector);
}

// Explanations.

void code_classes(Place place, sim::ClassifiedMisses& misses) {
  place.shows("misses", std::reduce(misses.begin(), misses.end()));
  for (std::size_t i = 0; i < misses.size(); ++i)
    place.holds(std::string(sim::miss_class_names[i]), misses[i]);
}

void code(Place place, sim::CurvePoint& point) {
  place.holds("size", point.size);
  place.holds("misses", point.misses);
  place.holds("miss_ratio", point.ratio);
  place.may_hold("level", point.levels);
}

void code(Place place, sim::LineUse& use) {
  place.holds("line", use.line);
  place.holds("lines_fetched", use.fetched);
  place.holds("bytes_used", use.bytes_used);
  place.shows("share_used", use.bytes_used / static_cast<double>(use.line.count()));
  place.holds("by_eighths", use.by_eighths);
  if (use.bytes_by_site.empty() && !place.has("sites")) return;
  code_named(place["sites"], use.bytes_by_site,
             [](Place site, double& bytes) { site.holds("bytes_used", bytes); });
}

void code(Place place, sim::Neighbours& neighbours) {
  place.holds("site", neighbours.site);
  place.holds("other", neighbours.other);
  place.holds("places", neighbours.places);
  place.holds("split", neighbours.split);
}

void code(Place place, sim::Causes& causes) {
  if (place.out && causes == sim::Causes{}) return;
  if (place.in) {
    for (const auto& level : place["miss_classes"].in->items())
      causes.levels.push_back({level.key(), stored_metric(level.key() + "_misses"), {}});
  }
  for (sim::LevelMisses& level : causes.levels) {
    const Place own = place["miss_classes"][level.level];
    own.holds("size", level.size);
    code_classes(own, level.total);
    code_named(own["sites"], level.sites, code_classes);
  }
  place.may_hold("line_use", causes.line_use);
  place.holds("miss_ratio_curve", causes.data_curve);
  place.may_hold("code_miss_ratio_curve", causes.code_curve);
  place.may_hold("neighbours", causes.neighbours);
}

void code(Place place, ListedLine& line) {
  place.holds("body", line.body);
  if (line.body != "runtime") place.holds("offset", line.offset);
  place.may_hold("text", line.text);
  place.may_hold("site", line.site);
  place.may_hold("predicted", line.figures.predicted);
  place.may_hold("measured", line.figures.measured);
  place.may_hold("ir_index", line.instruction);
  place.may_hold("idle", line.is_idle);
}

void code_explanation(Place place, Explanation& explanation, bool is_cycle) {
  place.holds("sentences", explanation.sentences);
  code_parts(place, explanation.causes, is_cycle);
  place.may_hold("listing", explanation.listing);
  place.may_hold("listing_not_measured", explanation.why_listing_not_measured);
  place.may_hold("causes_not_found", explanation.why_no_causes);
}

// Scenarios.

void code(Place place, Checksum& checksum) {
  place.holds("after_operations", checksum.operations);
  code_as(
      place["value"], checksum.value, [](std::uint64_t n) { return fmt::format("{:#018x}", n); },
      [](const std::string& text) { return std::stoull(text, nullptr, 16); });
}

void code(Place place, RunLengths& lengths) {
  place.holds("warmup", lengths.warmup);
  place.holds("operations", lengths.operations);
  place.may_hold("skimmed", lengths.skimmed);
}

void code_simulated(Place place, Simulated& simulated, bool has_collector) {
  place["footprint"].holds("lines", simulated.lines);
  place["footprint"].holds("pages", simulated.pages);
  place.holds("slow_paths", simulated.slow_paths);
  place["absent"].holds("predicted", simulated.absent);
  if (has_collector || place.in || simulated.collections != CollectionCounts{}) {
    place["collector"]["collections"].holds("young", simulated.collections.young);
    place["collector"]["collections"].holds("full", simulated.collections.full);
  }
  const Place own = place["sim"];
  own.holds("warmup", simulated.warmup);
  own.holds("operations", simulated.operations);
  own.may_hold("steady", simulated.steady);
  own.may_hold("period", simulated.period);
  own.may_hold("runtime_calls", simulated.runtime_calls);
  own.holds("checksum", simulated.checksum);
  own.may_hold("needed", simulated.needed);
  own.may_hold("frame_draw", simulated.frame_draw);
  own.may_hold("by_draw", simulated.by_draw);
  own.may_hold("skimmed", simulated.skimmed);
  own.may_hold("round", simulated.round);
  own.may_hold("swings", simulated.swings);
  for (const auto* values : {&simulated.by_draw, &simulated.swings}) {
    for (const auto& entry : *values) require(!entry.second.empty(), "a range is empty");
  }
}

void code(Place place, L3Share& share) {
  place.holds("size", share.size);
  place.holds("lifetime_ns", share.lifetime);
  require(share.lifetime >= 0, "a lifetime is negative");
}

void code_executed(Place place, Executed& executed) {
  place["absent"].holds("measured", executed.absent);
  const Place own = place["native"];
  own.holds("repeats", executed.repeats);
  own.holds("heaps", executed.heaps);
  own.holds("huge_page_share", executed.huge_page_share);
  own.holds("got_its_pages", executed.got_its_pages);
  own.holds("throttled", executed.is_throttled);
  own.may_hold("checksum", executed.checksum);
  own.may_hold("l3_share", executed.l3_share);
}

// Two facts that a file may lack are told from what it made of them.
void infer_unstated(Place place, ScenarioRecord& record) {
  Executed& executed = record.executed.value();
  const ParameterValue* pages = record.scenario.parameters.find("pages");
  if (!place["native"].has("got_its_pages") && pages != nullptr && to_text(*pages) == "2m")
    executed.got_its_pages = executed.huge_page_share >= enough_huge_pages;
  if (place["native"].has("throttled")) return;
  executed.is_throttled = place["predicted"].has("ns") && place["measured"].has("ns") &&
                          place.has("verdict") && !place["verdict"].has("ns") &&
                          executed.got_its_pages && record.failures.empty();
}

void code(Place place, Bound& bound) {
  place.holds("file", bound.location.file);
  place.holds("line", bound.location.line);
  code(place["metric"], bound.metric);
  code_as(
      place["of"], bound.of_measured,
      [](bool measured) { return std::string(measured ? "measured" : "predicted"); },
      [](const std::string& arm) { return arm == "measured"; });
  place.may_hold("minus_baseline", bound.minus_baseline);
  place.may_hold("first_calls", bound.of_first_calls);
  std::array edges{bound.low, bound.high};
  code(place["between"], edges);
  if (place.out) return;
  // An endless one is null.
  bound.low = std::isnan(edges[0]) ? -HUGE_VAL : edges[0];
  bound.high = std::isnan(edges[1]) ? HUGE_VAL : edges[1];
}

void code(Place place, Expectation& expectation) {
  place.may_hold("bound", expectation.bound);
  if (!expectation.bound && place.has("deferred")) {
    code(place["deferred"], expectation.bound);
    expectation.bound->minus_baseline = true;
  }
  if (expectation.bound) return;
  code_as(
      place["outcome"], expectation.outcome,
      [](Outcome outcome) { return std::string(outcome_names[static_cast<std::size_t>(outcome)]); },
      [](const std::string& word) {
        return static_cast<Outcome>(
            index_of_word(word, outcome_names, "outcome", {"expectations"}));
      });
  place.holds("text", expectation.text);
}

void code(Place place, BenchmarkCheck& check) {
  place.holds("name", check.name);
  place.holds("text", check.text);
}

void code(Place place, Parameters& parameters) {
  if (place.out) *place.out = Json::object();
  for (const auto& [key, value] : parameters) place.shows(key, to_json(value));
  if (place.out) return;
  for (const auto& [key, stored] : place.in->items()) {
    ParameterValue value = stored.is_string() ? ParameterValue(std::string()) : ParameterValue();
    std::visit([&, in = &stored](auto& held) { code(Place{in}, held); }, value);
    parameters.set(key, value);
  }
}

void drop_assessed(Place place, const char* list, Texts& texts) {
  std::size_t added = 0;
  place[assessed_key].holds(list, added);
  texts.resize(texts.size() - std::min(added, texts.size()));
}

void code(Place place, ScenarioRecord& record) {
  code_as(
      place["kernel"], record.scenario.kernel,
      [](const KernelKind* kernel) { return std::string(kernel->name); }, kernel_called);
  place.holds("params", record.scenario.parameters);
  const bool is_cycle = record.is_cycle() || place.has("first_calls");
  code_parts(place, record.parts, is_cycle);
  if (record.heap_bytes || place.in) place["footprint"].may_hold("heap_bytes", record.heap_bytes);
  if (place.has("sim")) record.simulated.emplace();
  if (record.simulated)
    code_simulated(place, *record.simulated, !record.parts.collector.total.predicted.empty());
  if (place.has("native")) record.executed.emplace();
  if (record.executed) code_executed(place, *record.executed);
  place.may_hold("plain_lru", record.plain_lru);
  place.may_hold("ns_with_harness", record.ns_with_harness);
  place.may_hold("apart", record.asides);
  place.may_hold("expectations", record.expectations);
  place.may_hold("checks", record.checks);
  place.may_hold("skips", record.skips);
  place.may_hold("failures", record.failures);
  place.may_hold("notes", record.notes);
  if (place.has("explanation")) record.explanation.emplace();
  if (record.explanation) code_explanation(place["explanation"], *record.explanation, is_cycle);
  if (place.out) return;
  drop_assessed(place, "skips", record.skips);
  drop_assessed(place, "failures", record.failures);
  drop_assessed(place, "notes", record.notes);
  if (record.explanation) drop_assessed(place, "sentences", record.explanation->sentences);
  if (record.executed) infer_unstated(place, record);
}

// Runs.

void code(Place place, Machine& machine) {
  if (place.out) *place.out = to_json(machine);
  if (place.in) machine = machine_from_json(*place.in);
}

void code(Place place, LoadedPlugin& plugin) {
  place.holds("path", plugin.path);
  place.holds("digest", plugin.digest);
}

void code(Place place, Shard& shard) {
  place.holds("number", shard.number);
  place.holds("count", shard.count);
  require(shard.count <= most_scenarios, "it has too many shards");
}

void code(Place place, MergedRun& merged) {
  place.holds("path", merged.path);
  place.holds("started", merged.started);
  place.holds("set", merged.overrides);
  place.may_hold("shard", merged.shard);
}

void code(Place place, Provenance& provenance) {
  place.holds("version", provenance.version);
  place.holds("started", provenance.started);
  place["manifest"].holds("path", provenance.manifest_path);
  place["manifest"].holds("text", provenance.manifest_text);
  place["manifest"].holds("set", provenance.overrides);
  place.holds("seed", provenance.seed);
  place.holds("arms", provenance.arms);
  place.may_hold("warmup", provenance.warmup);
  place.may_hold("operations", provenance.operations);
  place["baseline"].holds("key", provenance.baseline.key);
  place["baseline"].holds("value", provenance.baseline.value);
  place["baseline"].may_hold("others", provenance.baseline.others);
  place.may_hold("budget", provenance.budget);
  place.may_hold("requires_agreement", provenance.requires_agreement);
  place.may_hold("plugins", provenance.plugins);
  if (place.in || !provenance.sweep_id.empty() || provenance.sweep_size > 0) {
    place["sweep"].holds("id", provenance.sweep_id);
    place["sweep"].holds("scenarios", provenance.sweep_size);
  }
  place.may_hold("shard", provenance.shard);
  place.may_hold("run_id", provenance.run_id);
  place.may_hold("measured_on", provenance.measured_on);
  place.may_hold("operating_system", provenance.operating_system);
  if (provenance.measured_on) place.shows("sources", Json::array());
  place.may_hold("sources", provenance.sources);
  place.may_hold("source_choice", provenance.source_choice);
  place.may_hold("imported_from", provenance.imported_from);
  place.may_hold("merged", provenance.merged);
}

void code_heading(Place place, Run& run) {
  place.shows("format", results_format);
  if (place.has("machine")) run.machines.resize(1);
  if (!run.machines.empty()) code(place["machine"], run.machines.front());
  if (run.machines.size() > 1 || place.in) place.holds("machines", run.machines);
  place.holds("provenance", run.provenance);
  if (!run.machines.empty()) place["provenance"].shows("machine", run.machines.front().name);
  place.holds("notes", run.notes);
  place.may_hold("positions", run.positions);
}

// What the pipeline and merging rely on.
void check_consistency(const Run& run) {
  std::map<const KernelKind*, const Parameters*> first_of_kernel;
  for (const ScenarioRecord& record : run.scenarios) {
    const Parameters& own = record.scenario.parameters;
    const Parameters& first = *first_of_kernel.emplace(record.scenario.kernel, &own).first->second;
    const auto same_key = [](const auto& a, const auto& b) { return a.first == b.first; };
    require(run.is_imported() || std::ranges::is_permutation(own, first, same_key),
            "a kernel's scenarios have different keys");
  }
  if (!run.positions) return;
  const auto is_inside = [&](std::size_t position) { return position < run.provenance.sweep_size; };
  require(run.positions->size() == run.scenarios.size() &&
              std::ranges::all_of(*run.positions, is_inside),
          "its positions don't fit its scenarios");
}

}  // namespace heapline::codec

namespace heapline {

Json heading_json(const Run& run) {
  Json json;
  codec::code_heading({nullptr, &json}, const_cast<Run&>(run));
  return json;
}

Json to_json(const ScenarioRecord& record) {
  Json json;
  codec::code({nullptr, &json}, const_cast<ScenarioRecord&>(record));
  return json;
}

void read_record(const Json& json, ScenarioRecord& record) {
  ScenarioRecord stored{};
  codec::code({&json}, stored);
  stored.scenario = std::move(record.scenario);
  record = std::move(stored);
}

std::vector<Machine> machines_in(const Json& heading) {
  Run run;
  codec::code_heading({&heading}, run);
  return run.machines;
}

Run run_from_json(const Json& document) {
  Run run;
  codec::code_heading({&document}, run);
  Provenance& provenance = run.provenance;
  const Json& scenarios = document.at("scenarios");
  codec::require(scenarios.is_array(), "its scenarios are no list");
  for (const Json& json : scenarios) {
    ScenarioRecord& record = run.scenarios.emplace_back(
        ScenarioRecord{{nullptr, {}, provenance.seed, provenance.warmup, provenance.operations}});
    try {
      codec::code({&json}, record);
      codec::require(
          json.value("/minus_baseline/baseline"_json_pointer, Json(0)) < scenarios.size(),
          "its baseline is missing");
    } catch (const std::exception& damage) {
      throw std::runtime_error(
          fmt::format("scenario {} is damaged: {}", run.scenarios.size(), damage.what()));
    }
  }
  codec::check_consistency(run);
  if (!document.contains("/provenance/baseline"_json_pointer) && !run.scenarios.empty()) {
    if (const ParameterValue* first = run.scenarios.front().scenario.parameters.find("barrier"))
      provenance.baseline.value = to_text(*first);
  }
  return run;
}

Json to_json(const ParameterValue& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

std::string json_text(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string json_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace heapline
