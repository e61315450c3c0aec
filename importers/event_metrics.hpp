#pragma once

#include <map>
#include <set>

#include "importers/counter_report.hpp"
#include "native/counters/event_table.hpp"

// The step from a report's events to heapline's metrics.
namespace heapline::reports {

using native::CpuFamily;

// Takes the names of profiles and of CPU generations. Throws InputError.
CpuFamily cpu_family_named(std::string_view name, const Location& where);

// The remedy where events depend on a family that is not known.
std::string ask_for_family();

struct ReportedMetric : Interval {
  std::string events;  // those that were summed
  std::string caveat;  // how they differ from the metric; empty if like is compared with like
};

struct ReportedMetrics {
  std::map<Metric, ReportedMetric> values;
  std::set<std::string> need_family;  // events that a known family would turn into further metrics
};

// In the run's own terms: totals, or for one operation. On a hybrid CPU only the kind of core
// that ran most of the time is taken, since perf scales each kind's counts to the whole time.
ReportedMetrics metrics_of(const CounterRun& run, std::optional<CpuFamily> family);

}  // namespace heapline::reports
