#include "importers/perf_runs.hpp"

// [time] [scope [CPUs]] count [unit] event [cgroup]  # metric  ( +- spread% )  (running share%)
namespace heapline::reports {
namespace {

constexpr std::string_view block_heading = "Performance counter stats for";

// With "'" for each space between groups of digits, so that a count is one word. The decimals of a
// time stamp, and the number in "CPU0", are no group.
std::string with_counts_joined(std::string_view line) {
  std::string joined(line);
  for (std::size_t gap = 1; gap + 4 < line.size(); ++gap) {
    if (line[gap] != ' ' || !is_digits(line.substr(gap + 1, 3)) ||
        is_digits(line.substr(gap + 4, 1)))
      continue;
    const std::size_t start = line.find_last_of(" \t", gap - 1) + 1;
    if (gap - start <= 3 && is_digits(line.substr(start, gap - start))) joined[gap] = '\'';
  }
  return joined;
}

// Takes "( +- 1.33% )" and "(70.55%)" off the end. Older versions wrote "[70.55%]".
void take_percentages(std::string_view& line, PerfReading& reading) {
  for (line = trimmed(line); line.ends_with(')') || line.ends_with(']'); line = trimmed(line)) {
    const std::size_t open = line.find_last_of("([");
    if (open == std::string_view::npos) return;
    std::string_view inside = trimmed(line.substr(open + 1, line.size() - open - 2));
    if (!inside.ends_with('%')) return;
    const bool is_spread = inside.starts_with("+-");
    inside = inside.substr(0, inside.size() - 1).substr(is_spread ? 2 : 0);
    const std::optional<double> percent = decimal_value(trimmed(inside));
    if (percent.value_or(-1) < 0) return;
    (is_spread ? reading.spread_percent : reading.running_percent) = percent;
    line = line.substr(0, open);
  }
}

bool is_time_stamp(std::string_view word) {
  constexpr std::size_t decimals = 9;
  return word.size() > decimals + 1 && word.find('.') == word.size() - decimals - 1 &&
         parse_decimal(word);
}

// One space parts a count from its unit; more stand where there is no unit.
bool read_unit_and_event(std::string_view count, std::span<const std::string_view> words,
                         PerfReading& reading) {
  if (words.size() > 1 && words.back().starts_with('(') && words.back().ends_with(')')) {
    reading.unit = words.back().substr(1, words.back().size() - 2);
    words = words.first(words.size() - 1);
  } else if (words.size() > 1 && !words[1].starts_with('[') &&
             (words[0].begin() == count.end() + 1 || same_word(words[0], "msec"))) {
    reading.unit = take(words);
  }
  if (words.empty() || words.size() > 2 || parse_count(words[0]) || words[0].starts_with('('))
    return false;
  reading.event = words[0];
  if (words.size() == 2)
    reading.event += (words[1].starts_with('[') ? " " : " in ") + std::string(words[1]);
  return true;
}

// `words` are those before the '#'.
bool read_text_words(std::span<const std::string_view> words, PerfReading& reading) {
  const auto starts_count = [](std::string_view word) {
    return parse_count(word) || same_word(word, "<not");
  };
  if (words.size() > 2 && is_time_stamp(words[0])) reading.time = decimal_value(take(words));
  // A thread's name may have spaces in it, and ends in its number: "GC Thread#0-4711".
  const auto scope_end = std::ranges::find_if(words, [](std::string_view word) {
    return is_group_of_cpus(word) || (starts_with_word(word, "CPU") && is_digits(word.substr(3))) ||
           (mentions(word, "-") && is_digits(word.substr(word.rfind('-') + 1)));
  });
  if (words.end() - scope_end > 2 && starts_count(scope_end[1])) {
    reading.scope = {words[0].begin(), scope_end->end()};
    words = {scope_end + (is_group_of_cpus(*scope_end) && starts_count(scope_end[2]) ? 2 : 1),
             words.end()};
  }
  if (words.size() < 2) return false;
  const std::size_t count_words = words[0].starts_with('<') ? 2 : 1;
  const std::string_view count{words[0].begin(), words[count_words - 1].end()};
  reading.count = count;
  return is_perf_count(count) && read_unit_and_event(count, words.subspan(count_words), reading);
}

struct PerfTextReader {
  PerfRuns runs;
  bool has_headings;
  bool in_block = false, recognised = false;
  std::optional<PerfReading> pending{};

  void read(const Lines& line) {
    const std::string joined = with_counts_joined(line.text());
    std::string_view text = joined;
    PerfReading reading;
    take_percentages(text, reading);
    if (text.starts_with('#') && pending && (reading.spread_percent || reading.running_percent)) {
      pending->spread_percent = reading.spread_percent;  // they follow an event's last metric
      pending->running_percent = reading.running_percent;
      return;
    }
    if (text.starts_with('#') && !starts_with_word(text, "# started")) return;
    flush();
    if (runs.take_comment(text) || read_heading(line.text())) return;
    const Words words = words_of(text.substr(0, text.find(" #")));
    if (read_seconds(words)) return;
    const bool expected = in_block || (!words.empty() && is_time_stamp(words[0]));
    if (read_text_words(words, reading) && (expected || !has_headings)) {
      recognised = recognised || has_headings || reading.time ||
                   parse_event_name(reading.event).is_hardware();
      pending = std::move(reading);
    } else if (expected) {
      runs.refuse_if_damaged(words, line);
    }
  }

  void flush() {
    if (pending) runs.add(*std::exchange(pending, std::nullopt));
  }

  // Performance counter stats for './a.out 1' (5 runs):
  bool read_heading(std::string_view line) {
    const std::size_t start = lower_case(line).find(lower_case(block_heading));
    if (start == std::string::npos) return false;
    std::string_view command = trimmed(line.substr(start + block_heading.size()));
    std::size_t repeats = 0;
    if (const std::size_t open = command.rfind(" (");
        lower_case(command).ends_with(" runs):") && open != std::string_view::npos) {
      const auto count = parse_count(words_of(command.substr(open + 2)).front());
      repeats = static_cast<std::size_t>(std::min(count.value_or(0), 1e9));
      command = command.substr(0, open);
    }
    if (command.ends_with(':')) command.remove_suffix(1);
    if (command.size() > 1 && command.starts_with('\'') && command.ends_with('\''))
      command = command.substr(1, command.size() - 2);
    runs.begin_block(std::string(command), repeats);
    in_block = true;
    return true;
  }

  // 0.002961 +- 0.000127 seconds time elapsed
  bool read_seconds(const Words& words) {
    const auto seconds = std::ranges::find_if(
        words, [](std::string_view word) { return same_word(word, "seconds"); });
    if (words.end() - seconds < 2) return false;
    const std::optional<double> elapsed = decimal_value(words[0]);
    if (elapsed && same_word(words.back(), "elapsed") && (in_block || !has_headings)) {
      const double error = words[1] == "+-" ? decimal_value(words[2]).value_or(0) : 0;
      runs.set_elapsed(std::abs(*elapsed), std::abs(error));
      in_block = false;
    }
    return true;
  }
};

}  // namespace

bool read_perf_text(const ReportText& text, ReportBuilder& builder) {
  PerfTextReader reader{PerfRuns(builder), mentions(text.all, block_heading)};
  for (Lines line(text); line.next();) {
    if (!reader.recognised && !reader.has_headings && line.number() >= lines_to_search) break;
    reader.read(line);
  }
  reader.flush();
  return reader.recognised;
}

}  // namespace heapline::reports
