#include "importers/report_builder.hpp"
#include "native/counters/pcm_output.hpp"

// Each sample of pcm-core -csv: its length, a line naming each event, a header, a row for each CPU,
// and the row "*" for all of them.
namespace heapline::reports {
namespace {

class PcmCoreReader {
 public:
  explicit PcmCoreReader(ReportBuilder& builder) : builder_(builder) {}

  void read(const ReportText& text, char separator) {
    for (Lines line(text); line.next();) {
      CsvRow row = line.fields(separator);
      if (row.empty()) continue;
      if (line.separator_between("Core", "IPC")) {
        skip_open_sample();
        header_ = std::move(row);
        header_at_ = line.where();
        counts_.clear();
        flaw_.clear();
      } else if (!header_.empty() && (row[0] == "*" || is_digits(row[0]))) {
        read_row(row, line);
      } else {
        read_preamble(words_of(row[0]));
      }
    }
    skip_open_sample();
  }

 private:
  void skip_open_sample() {
    if (!header_.empty()) builder_.skip_sample(header_at_, "the sample ends before its row \"*\"");
  }

  void read_preamble(const Words& words) {
    if (words.size() < 2) return;
    if (same_word(words[1], "elapsed:") && words.size() > 2) {
      milliseconds_ = parse_count(words[2]).value_or(0);
      events_.clear();
    } else if (same_word(words[0], "txn_rate:")) {
      transactions_ = parse_count(words[1]).value_or(1);
    } else if (starts_with_word(words[0], "Event") && words[0].ends_with(':') &&
               events_.size() < most_events_in_run) {
      const std::string_view column = words[0].substr(0, words[0].size() - 1);
      EventCount& event = events_[lower_case(column)] = {
          .name = std::string(same_word(words[1], "(raw") ? column : words[1])};
      const std::string_view last = words.back();
      const auto bits = parse_hexadecimal(last.substr(0, last.size() - 1));
      if (bits && same_word(words[words.size() - 2], "(raw"))
        event.raw_code = code_in_register(*bits);
    }
  }

  void read_row(const CsvRow& row, const Lines& line) {
    const bool is_total = row[0] == "*";
    if (builder_.wants(is_total ? "" : "Core" + row[0], is_total)) {
      flaw_ = read_counts(row);
      row_at_ = line.where();
    }
    if (!is_total) return;
    if (flaw_.empty()) {
      builder_.begin_interval(fmt::format("{:.3f}", (total_milliseconds_ += milliseconds_) / 1000));
      for (EventCount& count : counts_) builder_.add(std::move(count));
    } else {
      builder_.skip_sample(row_at_, flaw_);
    }
    header_.clear();
  }

  // Gives the row's flaw, if it has one.
  std::string read_counts(const CsvRow& row) {
    counts_.clear();
    if (row.size() != header_.size() || row.size() < 4)
      return fmt::format("the row has {} fields, and its header {}", row.size(), header_.size());
    const std::optional<Number> ipc = parse_decimal(row[1]);
    if (!is_possible_ipc(ipc) || parse_count(row[2]) == 0.0)
      return fmt::format("the counters were dead or wrapped (IPC {})", excerpt(row[1]));
    counts_.push_back({.name = header_[1],
                       .value = ipc->value,
                       .rounding = ipc->rounding,
                       .weight = parse_count(row[3]).value_or(1)});
    for (std::size_t column = 2; column < row.size(); ++column) {
      const auto named = events_.find(lower_case(header_[column]));
      // There is a column for every counter, and one that was not programmed holds anything.
      if (named == events_.end() && starts_with_word(header_[column], "Event") && milliseconds_ > 0)
        continue;
      const std::optional<double> count = parse_count(row[column]);
      if (!count) return fmt::format("{} is no count", excerpt(row[column]));
      if (*count >= native::wrapped_pcm_count) return std::string(wrapped_counter);
      EventCount& event = counts_.emplace_back(
          named == events_.end() ? EventCount{.name = header_[column]} : named->second);
      event.value = std::round(*count * transactions_);
      event.rounding = transactions_ > 1 ? 0.005 * transactions_ : 0;
    }
    return "";
  }

  ReportBuilder& builder_;
  double milliseconds_ = 0, total_milliseconds_ = 0;
  double transactions_ = 1;                   // -txn divides every count by this
  std::map<std::string, EventCount> events_;  // by column
  CsvRow header_;                             // empty between samples
  Location header_at_, row_at_;
  std::vector<EventCount> counts_;  // of the row that is wanted
  std::string flaw_;
};

}  // namespace

bool read_pcm_core(const ReportText& text, ReportBuilder& builder) {
  for (Lines line(text); line.next() && line.number() < lines_to_search;) {
    const std::optional<char> separator = line.separator_between("Core", "IPC");
    if (!separator || mentions(line.text(), " | ")) continue;
    builder.begin_output_of("pcm-core");
    PcmCoreReader(builder).read(text, *separator);
    return true;
  }
  return false;
}

}  // namespace heapline::reports
