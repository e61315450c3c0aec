#include <algorithm>
#include <cmath>

#include "importers/formats.hpp"
#include "importers/jmh.hpp"
#include "importers/json_fields.hpp"
#include "support/text.hpp"

namespace heapline::reports {
namespace {

EventCount jmh_result(const Json& result, std::string name) {
  EventCount count{.name = std::move(name),
                   .value = number_at(result, "score"),
                   .unit = text_at(result, "scoreUnit")};
  if (!count.value) count.missing = "JMH gave no number";
  if (const auto error = number_at(result, "scoreError")) count.error = std::abs(*error);
  return count;
}

}  // namespace

bool read_jmh_json(const ReportText& text, ReportBuilder& builder) {
  const std::string_view start = trimmed(text.all);
  if (!start.starts_with('[') || trimmed(start.substr(1)).find_first_of("{]") != 0) return false;
  builder.set_tool("JMH");
  for (const Json& entry : whole_document(text)) {
    const Json& primary = member_of(entry, "primaryMetric");
    if (!primary.is_object()) {
      throw InputError({text.file}, "is a JSON array, but an entry lacks JMH's primaryMetric",
                       "use the file as JMH's `-rf json` wrote it");
    }
    JmhBenchmark benchmark{
        text_at(entry, "benchmark"), text_at(entry, "mode"), {}, number_at(entry, "threads"), {}};
    if (const auto iterations = number_at(entry, "measurementIterations")) {
      benchmark.samples = *iterations * std::max(1.0, number_at(entry, "forks").value_or(1));
    }
    if (const Json& params = member_of(entry, "params"); params.is_object()) {
      for (const auto& [name, value] : params.items())
        benchmark.params.emplace_back(name, plain_json(value));
    }
    begin_jmh_run(builder, std::move(benchmark), jmh_result(primary, ""));
    for (const auto& [name, result] : member_of(entry, "secondaryMetrics").items())
      builder.add(jmh_result(result, name));
  }
  return true;
}

}  // namespace heapline::reports
