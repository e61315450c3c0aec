#include "importers/perf_runs.hpp"

// [time] [scope [CPUs]] count unit event [cgroup] [spread%] running-time running-share metric...
// perf quotes nothing, so with -x, a decimal comma or an event's terms add fields.
namespace heapline::reports {
namespace {

using Fields = std::span<const std::string>;

std::optional<std::size_t> unit_column(Fields fields) {
  constexpr std::size_t last_possible = 5;
  for (std::size_t unit = 1; unit <= last_possible && unit + 1 < fields.size(); ++unit) {
    if (is_perf_count(fields[unit - 1]) && !starts_with_digit(fields[unit]) &&
        !is_perf_count(fields[unit]) && !fields[unit + 1].empty() &&
        !parse_decimal(fields[unit + 1]) && !is_perf_count(fields[unit + 1])) {
      return unit;
    }
  }
  return std::nullopt;
}

// `fields` ends with the count. False if they are more than perf puts there.
bool read_up_to_count(Fields fields, char separator, PerfReading& reading) {
  if (fields.size() > 1) {
    if (separator != ',' || !is_digits(fields.front()))
      reading.time = decimal_value(fields.front());
    if (reading.time || same_word(fields.front(), "summary")) take(fields);
  }
  if (fields.size() > 1 && !is_digits(fields.front())) {
    reading.scope = take(fields);
    if (fields.size() > 1 && is_group_of_cpus(reading.scope)) take(fields);
  }
  reading.count = take(fields);
  if (fields.size() == 1 && is_digits(reading.count) && is_digits(fields.front()) &&
      fields.front().size() != 3) {
    reading.count += '.' + take(fields);
  }
  return fields.empty() && is_perf_count(reading.count);
}

std::string take_event(Fields& fields) {
  std::string event = take(fields);
  if (std::ranges::count(event, '/') != 1) return event;
  const auto last = std::ranges::find_if(
      fields, [](const std::string& field) { return is_digits(field) || mentions(field, "/"); });
  if (last == fields.end() || is_digits(*last)) return event;
  for (auto terms = last - fields.begin() + 1; terms > 0; --terms) event += ',' + take(fields);
  return event;
}

// The number at the front, joined again if its decimal comma has split it.
std::string take_decimal(Fields& fields, char separator) {
  std::string text = take(fields);
  if (separator != ',' || !is_digits(text) || fields.empty()) return text;
  std::string_view decimals = fields.front();
  if (decimals.ends_with('%')) decimals.remove_suffix(1);
  if (decimals.size() == 2 && is_digits(decimals)) text += '.' + take(fields);
  return text;
}

std::optional<double> percent_in(std::string_view text) {
  const std::optional<double> percent = decimal_value(split_at(text, '%').first);
  return percent >= 0.0 ? percent : std::nullopt;
}

void read_after_event(Fields fields, char separator, PerfReading& reading) {
  if (!fields.empty() && !starts_with_digit(fields.front())) {
    const std::string& cgroup = take(fields);
    if (!cgroup.empty()) reading.event += " in " + cgroup;
  }
  const auto take_spread = [&] {
    Fields rest = fields;
    const std::string text = rest.empty() ? "" : take_decimal(rest, separator);
    if (!text.ends_with('%') || !percent_in(text)) return;
    reading.spread_percent = percent_in(text);
    fields = rest;
  };
  take_spread();
  if (fields.size() < 2) return;
  reading.running_time = parse_count(take(fields));
  reading.running_percent = percent_in(take_decimal(fields, separator));
  take_spread();  // where perf's manual puts it
}

std::optional<PerfReading> csv_reading(const CsvRow& row, char separator) {
  const std::optional<std::size_t> unit = unit_column(row);
  PerfReading reading;
  if (!unit || !read_up_to_count(Fields(row).first(*unit), separator, reading)) return std::nullopt;
  Fields rest = Fields(row).subspan(*unit);
  reading.unit = take(rest);
  reading.event = take_event(rest);
  read_after_event(rest, separator, reading);
  return reading;
}

std::optional<char> perf_separator(const ReportText& text) {
  for (Lines line(text); line.next() && line.number() < lines_to_search;) {
    if (mentions(line.text(), "Performance counter stats")) break;
    for (const char separator : field_separators) {
      if (std::ranges::count(line.text(), separator) < 2) continue;
      const auto reading = csv_reading(line.fields(separator), separator);
      if (!reading || words_of(reading->unit).size() > 1) continue;
      const bool has_times = reading->running_time && reading->running_percent.value_or(101) <= 100;
      if (has_times || parse_event_name(reading->event).is_hardware()) return separator;
    }
  }
  return std::nullopt;
}

// A second metric of the event above has a line of its own, with empty fields for the event's.
bool is_metric_line(const CsvRow& row) {
  return !std::ranges::search_n(row, 3, std::string()).empty();
}

}  // namespace

bool read_perf_csv(const ReportText& text, ReportBuilder& builder) {
  const std::optional<char> separator = perf_separator(text);
  if (!separator) return false;
  PerfRuns runs(builder);
  bool has_running_times = false;
  for (Lines line(text); line.next();) {
    if (runs.take_comment(line.text())) continue;
    const CsvRow row = line.fields(*separator);
    const std::optional<PerfReading> reading = csv_reading(row, *separator);
    const bool cut =
        reading && line.lacks_ending() && has_running_times && !reading->running_percent;
    if (reading && !cut) {
      has_running_times = reading->running_percent.has_value();
      runs.add(*reading);
    } else if (cut || !is_metric_line(row)) {
      runs.refuse_if_damaged(Words(row.begin(), row.end()), line);
    }
  }
  return true;
}

}  // namespace heapline::reports
