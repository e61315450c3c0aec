#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "importers/counter_report.hpp"
#include "importers/report_text.hpp"

namespace heapline::reports {

inline constexpr std::string_view wrapped_counter = "the counter wrapped around";

// Gathers a reader's counts into runs, summing over intervals and scopes as the selection asks.
class ReportBuilder {
 public:
  ReportBuilder(std::string file, Selection selection);

  void set_tool(std::string_view tool) { report_.tool = tool; }
  void note(std::string text);

  void begin_run(CounterRun run = {});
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

  [[nodiscard]] InputError past_limit(std::size_t limit, std::string_view what) const;

  std::string file_;
  Selection selection_;
  CounterReport report_;
  std::map<std::string, Sum> sums_;                                         // of the last run
  std::map<std::pair<std::string, std::string>, std::size_t> occurrences_;  // in this interval
  std::set<std::string, std::less<>> scopes_;
  std::size_t counts_ = 0, skipped_ = 0;
  std::optional<InputError> first_flaw_;
};

}  // namespace heapline::reports
