#pragma once

#include <optional>
#include <string>

#include "importers/report_builder.hpp"

// What JMH's formats share.
namespace heapline::reports {

struct JmhBenchmark {
  std::string name, mode;
  NamedValues params;
  std::optional<double> threads, samples;
};

// `score` is the primary result; the caller adds the secondary ones.
void begin_jmh_run(ReportBuilder& builder, JmhBenchmark benchmark, EventCount score);

}  // namespace heapline::reports
