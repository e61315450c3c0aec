#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "importers/counter_report.hpp"
#include "importers/report_text.hpp"

// The readers of the formats, and what they all work with.
namespace heapline::reports {

inline constexpr std::string_view wrapped_counter = "the counter wrapped around";

// Gathers a reader's counts into runs, summing over intervals and scopes as the selection asks.
class ReportBuilder {
 public:
  ReportBuilder(const std::string& file, const Selection& selection)
      : file_(file), selection_(selection) {}

  void note(std::string text);

  void begin_output_of(std::string_view tool);  // with a run that has no name
  void begin_run(CounterRun run);
  void begin_interval(std::string_view time);
  [[nodiscard]] CounterRun& run() { return report_.runs.back(); }

  // Whether counts of this scope are asked for. With no scope selected, those `in_total` are.
  bool wants(std::string_view scope, bool in_total = true);

  // An event that a scope has twice in an interval was counted twice; the second gets "#2".
  void add(EventCount count, std::string_view scope = {});

  // Sets aside a sample, and says so.
  void skip_sample(const Location& where, std::string_view flaw);

  CounterReport finish();

 private:
  struct Sum {
    std::size_t index;
    double readings = 1;  // that gave a running share
  };

  void check_limit(std::size_t amount, std::size_t limit, std::string_view what) const;

  std::string file_;
  Selection selection_;
  CounterReport report_;
  std::map<std::string, Sum> sums_;                                         // of the last run
  std::map<std::pair<std::string, std::string>, std::size_t> occurrences_;  // in this interval
  std::set<std::string, std::less<>> scopes_;
  std::size_t counts_ = 0, skipped_ = 0;
  std::optional<InputError> first_flaw_;
};

// Gives false, having added nothing, if the text is in another format.
using FormatReader = bool(const ReportText& text, ReportBuilder& builder);
FormatReader read_perf_text, read_perf_csv, read_perf_json;
FormatReader read_pcm_columns, read_pcm_core, read_pcm_raw_transposed;
FormatReader read_jmh_table, read_jmh_csv, read_jmh_json;
FormatReader read_google_benchmark;

}  // namespace heapline::reports
