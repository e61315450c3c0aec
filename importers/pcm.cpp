#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "importers/event_name.hpp"
#include "importers/formats.hpp"
#include "importers/pcm_counts.hpp"
#include "support/text.hpp"

// The CSV of pcm and pcm-raw, whose rows start with a date and a time.
namespace heapline::reports {
namespace {

bool is_sample(const CsvRow& row) {
  return row.size() > 1 && starts_with_digit(row[0]) && starts_with_digit(row[1]) &&
         mentions(row[1], ":");
}

struct PcmColumn {
  std::size_t index;
  std::string name, scope;
  double scale = 0;  // to whole units; 0 for a ratio or a level
  std::string unit{};
};

// pcm gives its counts in millions and its traffic in GB, and its header says neither.
void set_pcm_unit(PcmColumn& column) {
  if (is_among(column.name, {"L3MISS", "L2MISS", "INST", "ACYC", "TIME(ticks)"})) {
    column.scale = 1e6;
  } else if (is_among(column.name, {"READ", "WRITE", "PMM_RD", "PMM_WR", "HBM_READ", "HBM_WRITE",
                                    "IO", "IA", "GT"})) {
    column.scale = 1e9;
    column.unit = "bytes";
  } else if (is_among(column.name,
                      {"LMB", "RMB", "TotalQPIin", "TotalQPIout", "TotalUPIin", "TotalUPIout"})) {
    column.scale = 1e6;
    column.unit = "bytes";
  } else if (mentions(column.name, "(Joules)")) {
    column.scale = 1;
    column.unit = "Joules";
  }
}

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
    PcmColumn column{i, names[i], raw ? group : pcm_scope(group), raw ? 1.0 : 0.0};
    if (i < (raw ? 3 : 2) || column.scope.empty() || column.name.empty()) continue;
    if (!raw) set_pcm_unit(column);
    columns.push_back(std::move(column));
  }
  return columns;
}

// With -nsys the sockets make up the total, and with -ns too, the cores.
std::string_view widest_scope(const std::vector<PcmColumn>& columns) {
  for (const std::string_view kind : {"System", "Socket"}) {
    const auto of_kind = [&](const PcmColumn& column) {
      return starts_with_word(column.scope, kind);
    };
    if (std::ranges::any_of(columns, of_kind)) return kind;
  }
  return "";
}

bool is_wrapped(std::string_view event, double count) {
  return count < 0 || (count >= native::wrapped_pcm_count && !mentions(event, "msr"));
}

class PcmColumnReader {
 public:
  PcmColumnReader(ReportBuilder& builder, const CsvRow& groups, const CsvRow& names)
      : builder_(builder),
        raw_(same_word(names[2], "ms")),
        width_(names.size()),
        columns_(pcm_columns(groups, names, raw_)) {
    builder_.set_tool(raw_ ? "pcm-raw" : "pcm");
    builder_.begin_run();
    const std::string_view total = raw_ ? "" : widest_scope(columns_);
    std::erase_if(columns_, [&](const PcmColumn& column) {
      return !builder_.wants(column.scope, starts_with_word(column.scope, total));
    });
  }

  void read(const CsvRow& row, const Lines& line) {
    if (row.size() != width_) {
      builder_.skip_sample(line.where(), fmt::format("the row has {} fields, and the header {}",
                                                     row.size(), width_));
      return;
    }
    Sample sample;
    for (const PcmColumn& column : columns_) {
      std::string_view text = row[column.index];
      if (text.ends_with('%')) text.remove_suffix(1);
      const std::optional<double> count = raw_ ? parse_count(text) : std::nullopt;
      sample.push_back(count ? Number{*count, 0} : decimals_.read(text, line));
    }
    if (const std::string flaw = flaw_of(sample, row); !flaw.empty()) {
      builder_.skip_sample(line.where(), flaw);
      return;
    }
    builder_.begin_interval(row[0] + ' ' + row[1]);
    for (std::size_t i = 0; i < sample.size(); ++i)
      builder_.add(count_in(sample, i), columns_[i].scope);
    if (sum_of("L3MISS", sample) > sum_of("INST", sample).value_or(HUGE_VAL) + 1) {
      builder_.note(
          "there are more L3 misses than instructions, so PCM's events were probably not "
          "programmed as it meant");
    }
  }

 private:
  using Sample = std::vector<std::optional<Number>>;  // by wanted column

  [[nodiscard]] std::optional<double> sum_of(std::string_view name, const Sample& sample) const {
    std::optional<double> sum;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      if (sample[i] && same_word(columns_[i].name, name)) sum = sum.value_or(0) + sample[i]->value;
    }
    return sum;
  }

  [[nodiscard]] std::string flaw_of(const Sample& sample, const CsvRow& row) const {
    std::optional<double> instructions;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      const PcmColumn& column = columns_[i];
      const bool is_count = raw_ || (column.scale > 0 && column.unit.empty());
      const bool broken =
          is_count ? !sample[i] || is_wrapped(column.name, sample[i]->value * column.scale)
                   : same_word(column.name, "IPC") && !is_possible_ipc(sample[i]);
      if (broken) {
        return fmt::format("the counters were dead or wrapped ({} is {})", excerpt(column.name),
                           excerpt(row[column.index]));
      }
      if (raw_ && parse_event_name(column.name).counts_instructions())
        instructions = instructions.value_or(0) + sample[i]->value;
    }
    if (instructions == 0.0 || sum_of("IPC", sample) == 0.0)
      return "the counters were dead (no instruction was counted)";
    // With no event at all, PCM's hit ratio is 1 in older versions and 0 in newer ones.
    const double l2_hits = sum_of("L2HIT", sample).value_or(0.5);
    if (sum_of("L2MISS", sample) == 0.0 && sum_of("L3MISS", sample).value_or(0) == 0 &&
        l2_hits == std::floor(l2_hits) && sum_of("L3HIT", sample).value_or(0) == l2_hits) {
      return "the cache counters were dead (no miss was counted in L2 or L3)";
    }
    return "";
  }

  [[nodiscard]] EventCount count_in(const Sample& sample, std::size_t i) const {
    const PcmColumn& column = columns_[i];
    if (!sample[i]) return {.name = column.name, .missing = "not available"};
    const auto [value, rounding] = *sample[i];
    if (column.scale == 0)
      return {.name = column.name,
              .value = value,
              .rounding = rounding,
              .weight = weight_of(sample, i)};
    const double whole = column.scale > 1 ? std::round(value * column.scale) : value;
    return {.name = column.name,
            .value = whole,
            .unit = column.unit,
            .rounding = rounding * column.scale};
  }

  // Weighted by cycles, the samples' IPC is that of the whole run.
  [[nodiscard]] double weight_of(const Sample& sample, std::size_t i) const {
    if (!same_word(columns_[i].name, "IPC")) return 1;
    for (std::size_t j = i + 1; j < sample.size() && !same_word(columns_[j].name, "IPC"); ++j) {
      if (same_word(columns_[j].name, "ACYC")) return sample[j]->value;
    }
    return 1;
  }

  ReportBuilder& builder_;
  bool raw_;
  std::size_t width_;
  std::vector<PcmColumn> columns_;  // those wanted
  DecimalReader decimals_;
};

// date, time, event, milliseconds, TSC ticks, and a count for each CPU or uncore unit
constexpr std::size_t first_transposed_count = 5;

bool is_transposed_sample(const CsvRow& row) {
  return row.size() > first_transposed_count && is_sample(row) && !row[2].empty() &&
         !parse_decimal(row[2]) && is_digits(row[3]) && parse_count(row[4]);
}

// Several groups of events take turns, and PCM does not scale their counts.
class TransposedReader {
 public:
  explicit TransposedReader(ReportBuilder& builder) : builder_(builder) {
    builder_.set_tool("pcm-raw");
    builder_.begin_run();
  }

  void read(const CsvRow& row, const Lines& line) {
    const std::string& event = row[2];
    const double milliseconds = parse_count(row[3]).value_or(0);
    if (first_row_.empty() || row[4] != first_row_[4] ||
        (event == first_row_[2] && row[1] != first_row_[1])) {
      first_row_ = row;
      builder_.begin_interval(row[0] + ' ' + row[1]);
      total_milliseconds_ += milliseconds;
    }
    EventTime& seen = events_.try_emplace(event, EventTime{row.size()}).first->second;
    seen.milliseconds += milliseconds;
    if (row.size() != seen.width) throw damaged(line, "has another number of counts than before");
    std::optional<double> sum;
    std::size_t unit = 0;
    for (std::size_t i = first_transposed_count; i < row.size(); ++i) {
      if (row[i].empty()) continue;
      const std::optional<double> count = parse_count(row[i]);
      if (!count || is_wrapped(event, *count))
        throw damaged(line, fmt::format("has {}, a wrapped or damaged count", excerpt(row[i])));
      if (builder_.wants(std::to_string(unit++))) sum = sum.value_or(0) + *count;
    }
    if (sum == 0.0 && parse_event_name(event).counts_instructions())
      throw damaged(line, "counts no instructions, so the counters were dead");
    if (sum) builder_.add({.name = event, .value = sum});
  }

  void scale_to_whole_time() {
    if (builder_.run().intervals < 2) return;
    for (EventCount& count : builder_.run().events) {
      const auto seen = events_.find(count.name);
      if (seen == events_.end() || seen->second.milliseconds == 0) continue;
      const double share = seen->second.milliseconds / total_milliseconds_;
      if (share >= 1) continue;
      count.value = std::round(count.value.value() / share);
      count.running_percent = 100 * share;
    }
  }

 private:
  struct EventTime {
    std::size_t width;
    double milliseconds = 0;
  };

  static InputError damaged(const Lines& line, std::string_view flaw) {
    return {line.where(), fmt::format("the row {}", flaw),
            "remove that sample, or record it again with no other profiler running"};
  }

  ReportBuilder& builder_;
  CsvRow first_row_;  // of this sample
  std::map<std::string, EventTime> events_;
  double total_milliseconds_ = 0;
};

std::optional<char> transposed_separator(const ReportText& text) {
  for (Lines line(text); line.next() && line.number() < lines_to_search;) {
    const std::size_t first = line.text().find_first_of(field_separators);
    if (first == std::string_view::npos || !mentions(line.text().substr(first, 8), ":")) continue;
    const CsvRow row = line.fields(line.text()[first]);
    if (is_sample(row))
      return is_transposed_sample(row) ? std::optional(line.text()[first]) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

bool read_pcm_columns(const ReportText& text, ReportBuilder& builder) {
  std::optional<PcmColumnReader> reader;
  char separator = 0;
  Lines above(text);
  for (Lines line(text); line.next(); above = line) {
    if (const auto found = line.separator_between("Date", "Time")) {
      separator = *found;
      const CsvRow names = line.fields(separator);
      const CsvRow groups = above.fields(separator);
      if (names.size() < 3 || pcm_columns(groups, names, same_word(names[2], "ms")).empty())
        return false;
      reader.emplace(builder, groups, names);
    } else if (reader &&
               starts_with_digit(line.text().substr(line.text().find_first_not_of(" \"")))) {
      reader->read(line.fields(separator), line);
    }
  }
  return reader.has_value();
}

bool read_pcm_raw_transposed(const ReportText& text, ReportBuilder& builder) {
  const std::optional<char> separator = transposed_separator(text);
  if (!separator) return false;
  TransposedReader reader(builder);
  for (Lines line(text); line.next();) {
    const CsvRow row = line.fields(*separator);
    if (is_transposed_sample(row)) {
      reader.read(row, line);
    } else if (!row.empty() && starts_with_digit(row[0])) {
      builder.skip_sample(line.where(), "the row is cut short or damaged");
    }
  }
  reader.scale_to_whole_time();
  return true;
}

}  // namespace heapline::reports
