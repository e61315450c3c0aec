#pragma once

#include <span>
#include <utility>

#include "importers/report_builder.hpp"

// What perf stat's three formats share.
namespace heapline::reports {

// One line's worth.
struct PerfReading {
  std::optional<double> time;  // with -I: when the interval ended, in seconds
  std::string scope{};         // "CPU0", "S0-D0-C1", "java-4711"
  std::string event, unit;
  std::string count;  // or "<not counted>", "<not supported>"
  std::optional<double> spread_percent, running_percent, running_time;
};

// Takes the first field or word off the front.
template <class Text>
const Text& take(std::span<const Text>& texts) {
  return std::exchange(texts, texts.subspan(1)).front();
}

bool is_perf_count(std::string_view text);

// "S0-D0", "N1": perf follows these with the number of their CPUs.
bool is_group_of_cpus(std::string_view scope);

// Finds where runs and intervals begin, which perf marks only in some of its output.
class PerfRuns {
 public:
  explicit PerfRuns(ReportBuilder& builder) : builder_(builder) {
    builder.begin_output_of("perf stat");
  }

  // True for a comment, which may say that a run starts.
  bool take_comment(std::string_view line);
  void begin_block(std::string command, std::size_t repeats);
  void set_elapsed(double seconds, double standard_error);
  void add(const PerfReading& reading);

  // For a line that is no reading: refuses it if it has a word that makes it look like one.
  void refuse_if_damaged(const Words& words, const Lines& line) const;

 private:
  void place(const PerfReading& reading);
  void begin(CounterRun run);

  ReportBuilder& builder_;
  bool marked_ = false;   // the file says where its runs start
  bool summary_ = false;  // the totals that --summary repeats after the intervals are being read
  std::optional<double> time_;
  std::optional<std::pair<std::string, std::string>> first_;  // the run's first scope and event
  std::set<std::string, std::less<>> events_;                 // of the run
};

}  // namespace heapline::reports
