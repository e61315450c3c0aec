#include "importers/report_builder.hpp"
#include "native/counters/pcm_output.hpp"

// The CSV of pcm, pcm-raw and pcm-core.
namespace heapline::reports {
namespace {

// PCM gives -1 where no cycle was counted, and no CPU retires 16 instructions in one.
bool is_possible_ipc(std::optional<Number> ipc) {
  return ipc && ipc->value >= 0 && ipc->value < 16;
}

// The rows of pcm and pcm-raw start with a date and a time.
bool is_sample(const CsvRow& row) {
  return row.size() > 1 && starts_with_digit(row[0]) && starts_with_digit(row[1]) &&
         mentions(row[1], ":");
}

struct PcmUnit {
  double scale = 0;  // to whole units; 0 for a ratio or a level
  std::string name{};
};

// pcm gives its counts in millions and its traffic in GB, and its header says neither.
PcmUnit pcm_unit(std::string_view column) {
  if (is_among(column, {"L3MISS", "L2MISS", "INST", "ACYC", "TIME(ticks)"})) return {1e6};
  if (is_among(column,
               {"READ", "WRITE", "PMM_RD", "PMM_WR", "HBM_READ", "HBM_WRITE", "IO", "IA", "GT"}))
    return {1e9, "bytes"};
  if (is_among(column, {"LMB", "RMB", "TotalQPIin", "TotalQPIout", "TotalUPIin", "TotalUPIout"}))
    return {1e6, "bytes"};
  return mentions(column, "(Joules)") ? PcmUnit{1, "Joules"} : PcmUnit{};
}

struct PcmColumn {
  std::size_t index;
  std::string name, scope;
  PcmUnit unit;
  std::optional<Number> number{};  // in the row that is being read
};

// "Core0 (Socket 0)" is Core0. Empty for the groups of C-states, links and energy.
std::string pcm_scope(std::string_view group) {
  std::string scope(group.substr(0, group.find('(')));
  std::erase(scope, ' ');
  const auto is_numbered = [&](std::string_view kind) {
    return starts_with_word(scope, kind) && is_digits(std::string_view(scope).substr(kind.size()));
  };
  return same_word(scope, "System") || is_numbered("Socket") || is_numbered("Core") ? scope : "";
}

// Older versions name a group only above its first column.
std::vector<PcmColumn> pcm_columns(const CsvRow& groups, const CsvRow& names, bool raw) {
  std::vector<PcmColumn> columns;
  std::string group;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i < groups.size() && !groups[i].empty()) group = groups[i];
    const std::string scope = raw ? group : pcm_scope(group);
    if (i >= (raw ? 3 : 2) && !scope.empty() && !names[i].empty())
      columns.push_back({i, names[i], scope, raw ? PcmUnit{1} : pcm_unit(names[i])});
  }
  return columns;
}

// With -nsys the sockets make up the total, and with -ns too, the cores.
std::string_view widest_scope(const std::vector<PcmColumn>& columns) {
  for (const std::string_view kind : {"System", "Socket"}) {
    const auto of_kind = [&](const std::string& scope) { return starts_with_word(scope, kind); };
    if (std::ranges::any_of(columns, of_kind, &PcmColumn::scope)) return kind;
  }
  return "";
}

bool is_wrapped(std::string_view event, double count) {
  return count < 0 || (count >= native::wrapped_pcm_count && !mentions(event, "msr"));
}

// What stands under one header.
struct PcmTable {
  char separator;
  bool raw;
  std::size_t width;
  std::vector<PcmColumn> columns;
  DecimalReader decimals{};

  void read(const Lines& line, ReportBuilder& builder) {
    const CsvRow row = line.fields(separator);
    if (const std::string flaw = read_numbers(row, line); !flaw.empty())
      return builder.skip_sample(line.where(), flaw);
    builder.begin_interval(row[0] + ' ' + row[1]);
    for (std::size_t i = 0; i < columns.size(); ++i) builder.add(count_in(i), columns[i].scope);
    if (sum_of("L3MISS") > sum_of("INST").value_or(HUGE_VAL) + 1) {
      builder.note(
          "there are more L3 misses than instructions, so PCM's events were probably not "
          "programmed as it meant");
    }
  }

  // Gives the row's flaw, if it has one.
  std::string read_numbers(const CsvRow& row, const Lines& line) {
    if (row.size() != width)
      return fmt::format("the row has {} fields, and the header {}", row.size(), width);
    for (PcmColumn& column : columns) {
      std::string_view text = row[column.index];
      if (text.ends_with('%')) text.remove_suffix(1);
      const std::optional<double> count = raw ? parse_count(text) : std::nullopt;
      column.number = count ? Number{*count, 0} : decimals.read(text, line);
    }
    return flaw_in_counters(row);
  }

  [[nodiscard]] std::optional<double> sum_of(std::string_view name) const {
    std::optional<double> sum;
    for (const PcmColumn& column : columns) {
      if (column.number && same_word(column.name, name))
        sum = sum.value_or(0) + column.number->value;
    }
    return sum;
  }

  [[nodiscard]] std::string flaw_in_counters(const CsvRow& row) const {
    std::optional<double> instructions;
    for (const auto& [index, name, scope, unit, number] : columns) {
      const bool is_count = unit.scale > 0 && unit.name.empty();
      if (is_count ? !number || is_wrapped(name, number->value * unit.scale)
                   : same_word(name, "IPC") && !is_possible_ipc(number)) {
        return fmt::format("the counters were dead or wrapped ({} is {})", excerpt(name),
                           excerpt(row[index]));
      }
      if (raw && parse_event_name(name).counts_instructions())
        instructions = instructions.value_or(0) + number->value;
    }
    if (instructions == 0.0 || sum_of("IPC") == 0.0)
      return "the counters were dead (no instruction was counted)";
    // With no event at all, PCM's hit ratio is 1 in older versions and 0 in newer ones.
    const double l2_hits = sum_of("L2HIT").value_or(0.5);
    const bool dead = sum_of("L2MISS") == 0.0 && sum_of("L3MISS").value_or(0) == 0 &&
                      l2_hits == std::floor(l2_hits) && sum_of("L3HIT").value_or(0) == l2_hits;
    return dead ? "the cache counters were dead (no miss was counted in L2 or L3)" : "";
  }

  [[nodiscard]] EventCount count_in(std::size_t i) const {
    const auto& [index, name, scope, unit, number] = columns[i];
    if (!number) return {.name = name, .missing = "not available"};
    const auto [value, rounding] = *number;
    if (unit.scale == 0)
      return {.name = name, .value = value, .rounding = rounding, .weight = weight_of(i)};
    const double whole = unit.scale > 1 ? std::round(value * unit.scale) : value;
    return {.name = name, .value = whole, .unit = unit.name, .rounding = rounding * unit.scale};
  }

  // Weighted by cycles, the samples' IPC is that of the whole run.
  [[nodiscard]] double weight_of(std::size_t i) const {
    if (!same_word(columns[i].name, "IPC")) return 1;
    for (std::size_t j = i + 1; j < columns.size() && !same_word(columns[j].name, "IPC"); ++j) {
      if (same_word(columns[j].name, "ACYC")) return columns[j].number->value;
    }
    return 1;
  }
};

// date, time, event, milliseconds, TSC ticks, and a count for each CPU or uncore unit
constexpr std::size_t first_transposed_count = 5;

bool is_transposed_sample(const CsvRow& row) {
  return row.size() > first_transposed_count && is_sample(row) && !row[2].empty() &&
         !parse_decimal(row[2]) && is_digits(row[3]) && parse_count(row[4]);
}

InputError damaged_pcm_row(const Lines& line, std::string_view flaw) {
  return {line.where(), fmt::format("the row {}", flaw),
          "remove that sample, or record it again with no other profiler running"};
}

void add_transposed_counts(const CsvRow& row, const Lines& line, ReportBuilder& builder) {
  const std::string& event = row[2];
  std::optional<double> sum;
  for (std::size_t i = first_transposed_count, unit = 0; i < row.size(); ++i) {
    if (row[i].empty()) continue;
    const std::optional<double> count = parse_count(row[i]);
    if (!count || is_wrapped(event, *count))
      throw damaged_pcm_row(line, "has " + excerpt(row[i]) + ", a wrapped or damaged count");
    if (builder.wants(std::to_string(unit++))) sum = sum.value_or(0) + *count;
  }
  if (sum == 0.0 && parse_event_name(event).counts_instructions())
    throw damaged_pcm_row(line, "counts no instructions, so the counters were dead");
  if (sum) builder.add({.name = event, .value = sum});
}

// Several groups of events take turns, and PCM does not scale their counts.
void scale_to_whole_time(CounterRun& run, std::map<std::string, double> times, double whole_time) {
  for (EventCount& count : run.events) {
    const double share = times[count.name] / whole_time;
    if (run.intervals < 2 || times[count.name] == 0 || share >= 1) continue;
    count.value = std::round(count.value.value() / share);
    count.running_percent = 100 * share;
  }
}

std::optional<char> transposed_separator(const ReportText& text) {
  for (Lines line(text); line.next() && line.number() < lines_to_search;) {
    const std::size_t first = line.text().find_first_of(field_separators);
    if (first == std::string_view::npos || !mentions(line.text().substr(first, 8), ":")) continue;
    const CsvRow row = line.fields(line.text()[first]);
    if (is_transposed_sample(row)) return line.text()[first];
    if (is_sample(row)) break;
  }
  return std::nullopt;
}

// Each sample of pcm-core -csv: its length, a line naming each event, a header, a row for each CPU,
// and the row "*" for all of them.
struct PcmCoreReader {
  ReportBuilder& builder;
  double milliseconds = 0, total_milliseconds = 0;
  double transactions = 1;                     // -txn divides every count by this
  std::map<std::string, EventCount> events{};  // by column
  CsvRow header{};                             // empty between samples
  Location header_at{}, row_at{};
  std::vector<EventCount> counts{};  // of the row that is wanted
  std::string flaw{};

  void read(const ReportText& text, char separator) {
    for (Lines line(text); line.next();) {
      CsvRow row = line.fields(separator);
      if (row.empty()) continue;
      if (line.separator_between("Core", "IPC")) {
        skip_open_sample();
        header = std::move(row);
        header_at = line.where();
        counts.clear();
        flaw.clear();
      } else if (!header.empty() && (row[0] == "*" || is_digits(row[0]))) {
        read_row(row, line);
      } else {
        read_preamble(words_of(row[0]));
      }
    }
    skip_open_sample();
  }

  void skip_open_sample() {
    if (!header.empty()) builder.skip_sample(header_at, "the sample ends before its row \"*\"");
  }

  void read_preamble(const Words& words) {
    if (words.size() < 2) return;
    if (same_word(words[1], "elapsed:") && words.size() > 2) {
      milliseconds = parse_count(words[2]).value_or(0);
      events.clear();
    } else if (same_word(words[0], "txn_rate:")) {
      transactions = parse_count(words[1]).value_or(1);
    } else if (starts_with_word(words[0], "Event") && words[0].ends_with(':') &&
               events.size() < most_events_in_run) {
      const std::string_view column = words[0].substr(0, words[0].size() - 1);
      EventCount& event = events[lower_case(column)] = {
          .name = std::string(same_word(words[1], "(raw") ? column : words[1])};
      const std::string_view last = words.back();
      if (same_word(words[words.size() - 2], "(raw"))
        event.raw_code = code_in_register(last.substr(0, last.size() - 1));
    }
  }

  void read_row(const CsvRow& row, const Lines& line) {
    const bool is_total = row[0] == "*";
    if (builder.wants(is_total ? "" : "Core" + row[0], is_total)) {
      flaw = read_counts(row);
      row_at = line.where();
    }
    if (!is_total) return;
    if (flaw.empty()) {
      builder.begin_interval(fmt::format("{:.3f}", (total_milliseconds += milliseconds) / 1000));
      for (EventCount& count : counts) builder.add(std::move(count));
    } else {
      builder.skip_sample(row_at, flaw);
    }
    header.clear();
  }

  // Gives the row's flaw, if it has one.
  std::string read_counts(const CsvRow& row) {
    counts.clear();
    if (row.size() != header.size() || row.size() < 4)
      return fmt::format("the row has {} fields, and its header {}", row.size(), header.size());
    const std::optional<Number> ipc = parse_decimal(row[1]);
    if (!is_possible_ipc(ipc) || parse_count(row[2]) == 0.0)
      return fmt::format("the counters were dead or wrapped (IPC {})", excerpt(row[1]));
    counts.push_back({.name = header[1],
                      .value = ipc->value,
                      .rounding = ipc->rounding,
                      .weight = parse_count(row[3]).value_or(1)});
    for (std::size_t column = 2; column < row.size(); ++column) {
      const auto named = events.find(lower_case(header[column]));
      // There is a column for every counter, and one that was not programmed holds anything.
      if (named == events.end() && starts_with_word(header[column], "Event") && milliseconds > 0)
        continue;
      const std::optional<double> count = parse_count(row[column]);
      if (!count) return fmt::format("{} is no count", excerpt(row[column]));
      if (*count >= native::wrapped_pcm_count) return std::string(wrapped_counter);
      EventCount& event = counts.emplace_back(
          named == events.end() ? EventCount{.name = header[column]} : named->second);
      event.value = std::round(*count * transactions);
      event.rounding = transactions > 1 ? 0.005 * transactions : 0;
    }
    return "";
  }
};

}  // namespace

bool read_pcm_columns(const ReportText& text, ReportBuilder& builder) {
  std::optional<PcmTable> table;
  for (Lines line(text), above(text); line.next(); above = line) {
    if (const auto separator = line.separator_between("Date", "Time")) {
      const CsvRow names = line.fields(*separator);
      const bool raw = names.size() > 2 && same_word(names[2], "ms");
      table = {*separator, raw, names.size(), pcm_columns(above.fields(*separator), names, raw)};
      if (table->columns.empty()) return false;
      builder.begin_output_of(raw ? "pcm-raw" : "pcm");
      const std::string_view total = raw ? "" : widest_scope(table->columns);
      std::erase_if(table->columns, [&](const PcmColumn& column) {
        return !builder.wants(column.scope, starts_with_word(column.scope, total));
      });
    } else if (table &&
               starts_with_digit(line.text().substr(line.text().find_first_not_of(" \"")))) {
      table->read(line, builder);
    }
  }
  return table.has_value();
}

bool read_pcm_raw_transposed(const ReportText& text, ReportBuilder& builder) {
  const std::optional<char> separator = transposed_separator(text);
  if (!separator) return false;
  builder.begin_output_of("pcm-raw");
  CsvRow first;                               // row of this sample
  std::map<std::string, std::size_t> widths;  // of each event's rows
  std::map<std::string, double> times;        // for which each event was counted
  double whole_time = 0;
  for (Lines line(text); line.next();) {
    const CsvRow row = line.fields(*separator);
    if (row.empty() || !starts_with_digit(row[0])) continue;
    if (!is_transposed_sample(row)) {
      builder.skip_sample(line.where(), "the row is cut short or damaged");
      continue;
    }
    const std::string& event = row[2];
    const double milliseconds = parse_count(row[3]).value_or(0);
    if (first.empty() || row[4] != first[4] || (event == first[2] && row[1] != first[1])) {
      first = row;
      builder.begin_interval(row[0] + ' ' + row[1]);
      whole_time += milliseconds;
    }
    times[event] += milliseconds;
    if (widths.try_emplace(event, row.size()).first->second != row.size())
      throw damaged_pcm_row(line, "has another number of counts than before");
    add_transposed_counts(row, line, builder);
  }
  scale_to_whole_time(builder.run(), std::move(times), whole_time);
  return true;
}

bool read_pcm_core(const ReportText& text, ReportBuilder& builder) {
  for (Lines line(text); line.next() && line.number() < lines_to_search;) {
    const std::optional<char> separator = line.separator_between("Core", "IPC");
    if (!separator || mentions(line.text(), " | ")) continue;
    builder.begin_output_of("pcm-core");
    PcmCoreReader{builder}.read(text, *separator);
    return true;
  }
  return false;
}

}  // namespace heapline::reports
