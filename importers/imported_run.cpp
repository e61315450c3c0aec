#include "importers/imported_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "record/stored_run.hpp"
#include "support/compressed_input.hpp"
#include "support/text.hpp"

namespace heapline::reports {
namespace {

// A JSON file that is too damaged to tell is taken for one.
bool is_stored_run(std::string_view text, const std::string& file) {
  const auto has = [&](std::string_view word) { return text.find(word) != std::string_view::npos; };
  if (trimmed(without_byte_order_mark(text)).starts_with('{') &&
      (has("\"scenarios\"") || has("\"provenance\"")))
    return true;
  return file.ends_with(".json") && !mentions(text, "benchmark") && !has("\"event\"");
}

Run run_of(const CounterReport& report, const std::string& file, const ImportOptions& options) {
  const auto& [family, operations, scope] = options;
  Run imported;
  imported.provenance.version = HEAPLINE_VERSION;
  imported.provenance.imported_from = file;
  imported.provenance.sources = {report.tool};
  for (const std::string& note : report.notes)
    imported.notes.push_back(fmt::format("{}: {}", file, note));
  bool read_once = false;
  for (std::size_t i = 0; i < report.runs.size(); ++i) {
    const CounterRun& run = report.runs[i];
    if (!run.is_estimate() || run.summarised) continue;
    const ReportedMetrics metrics = metrics_of(run, family);
    const bool lacks_operations = !run.per_operation() && !operations;
    constexpr std::string_view ask_for_operations =
        "say how many operations a run covers with --operations N";
    if (!metrics.need_family.empty()) {
      throw InputError({file},
                       fmt::format("what these events count depends on the CPU: {}",
                                   printable(fmt::to_string(fmt::join(metrics.need_family, ", ")))),
                       lacks_operations
                           ? fmt::format("{}; and {}", ask_for_family(), ask_for_operations)
                           : ask_for_family());
    }
    if (lacks_operations) {
      throw InputError(
          {file},
          fmt::format("{} gives totals, and a comparison is for one operation", report.tool),
          ask_for_operations);
    }
    ScenarioRecord& record =
        imported.scenarios.emplace_back(ScenarioRecord{{kernel_called(report.tool), {}}});
    Parameters& parameters = record.scenario.parameters;
    if (run.per_operation()) parameters.set("benchmark", run.benchmark);
    for (const auto& [key, value] : run.params) parameters.set(key, value);
    if (!run.per_operation() && report.runs.size() > 1) parameters.set("run", i + 1);
    read_once = read_once || std::ranges::any_of(run.events, [](const EventCount& count) {
                  return count.value && !count.error && parse_event_name(count.name).is_hardware();
                });
    const double divisor = operations.value_or(1);
    for (const auto& [metric, sum] : metrics.values) {
      record.parts.mutator.total.add(
          metric, {.source = fmt::format("{}: {}", report.tool, sum.events),
                   .summary = {sum.value / divisor, sum.low / divisor, sum.high / divisor},
                   .caveat = sum.caveat});
    }
  }
  if (read_once) {
    imported.notes.push_back(
        file +
        ": a count that was read once has no interval but its rounding; repeat "
        "the measurement to get one");
  }
  return imported;
}

}  // namespace

Run run_in_text(std::string text, const std::string& file, const ImportOptions& options) {
  if (is_stored_run(text, file)) return parse_run(text, file);
  return run_of(read_counter_report(std::move(text), file, {.scope = options.scope}), file,
                options);
}

Run run_in_file(const std::filesystem::path& path, const ImportOptions& options) {
  CompressedInput input(path);
  std::string text(input.next_block());
  text += input.read_rest(is_stored_run(text, input.name()) ? longest_results : longest_report);
  return run_in_text(std::move(text), input.name(), options);
}

}  // namespace heapline::reports
