#include <array>
#include <nlohmann/json.hpp>
#include <span>

#include "importers/report_builder.hpp"

namespace heapline::reports {
namespace {

struct JmhBenchmark {
  std::string name, mode;
  NamedValues params{};
  std::optional<double> threads{}, samples{};
};

// A throughput is that of all threads together.
std::optional<Interval> time_of(const EventCount& score, double threads) {
  if (!score.value || !mentions(score.unit, "/")) return std::nullopt;
  const auto [above, below] = split_at(score.unit, '/');
  if (const auto ns = nanoseconds_in(above)) return score.interval(*ns);
  const Interval given = score.interval();
  const auto ns = nanoseconds_in(below);
  if (!ns || given.value < 1e-100) return std::nullopt;
  // An interval that reaches down to 0 gives the time no upper end; a wide one stands in.
  const double slowest = std::max(given.low, given.value / 1000);
  return Interval{threads * *ns / given.value, threads * *ns / given.high, threads * *ns / slowest};
}

// `score` is the primary result; the caller adds the secondary ones.
void begin_jmh_run(ReportBuilder& builder, JmhBenchmark benchmark, EventCount score) {
  CounterRun run{.name = benchmark.name,
                 .benchmark = benchmark.name.empty() ? "(unnamed)" : benchmark.name,
                 .params = std::move(benchmark.params)};
  const auto add_unless_taken = [&](const char* key, std::string value) {
    if (std::ranges::count(run.params, key, &NamedValues::value_type::first) == 0)
      run.params.emplace_back(key, std::move(value));
  };
  add_unless_taken("mode", lower_case(benchmark.mode));
  if (benchmark.threads) add_unless_taken("threads", fmt::format("{}", *benchmark.threads));
  run.repeats = static_cast<std::size_t>(std::clamp(benchmark.samples.value_or(0), 0.0, 1e15));
  run.ns = time_of(score, benchmark.threads.value_or(1));
  if (!benchmark.threads && same_word(benchmark.mode, "thrpt"))
    run.time_caveat = "it is right only for one thread, and the table does not say how many ran";
  builder.begin_run(std::move(run));
  score.name = "score";
  builder.add(std::move(score));
}

EventCount jmh_result(const Json& result, std::string name) {
  EventCount count{.name = std::move(name),
                   .value = number_at(result, "score"),
                   .unit = text_at(result, "scoreUnit")};
  if (!count.value) count.missing = "JMH gave no number";
  if (const auto error = number_at(result, "scoreError")) count.error = std::abs(*error);
  return count;
}

// "≈ 10⁻³" and "≈ 0" stand for scores too small to print.
EventCount approximate_score(std::string_view text) {
  if (text == "0") return {.value = 0};
  constexpr std::array<std::string_view, 10> superscripts{"⁰", "¹", "²", "³", "⁴",
                                                          "⁵", "⁶", "⁷", "⁸", "⁹"};
  constexpr std::string_view start = "10⁻";
  EventCount unreadable{.missing = "it is a power of ten whose exponent was lost; use -rf json"};
  if (!text.starts_with(start)) return unreadable;
  double exponent = 0;
  for (text.remove_prefix(start.size()); !text.empty();) {
    const auto* const digit =
        std::ranges::find_if(superscripts, [&](std::string_view s) { return text.starts_with(s); });
    if (digit == superscripts.end()) return unreadable;
    exponent = 10 * exponent + static_cast<double>(digit - superscripts.begin());
    text.remove_prefix(digit->size());
  }
  return {.value = 1 / std::pow(10, exponent), .order_of_magnitude = true};
}

InputError bad_jmh_row(const Lines& line, std::string_view flaw) {
  return {line.where(), fmt::format("{} {}", excerpt(line.text()), flaw),
          "use the file as JMH wrote it, or have it write one with `-rf json`"};
}

// In a table, "benchmark:event" follows "benchmark".
class JmhRows {
 public:
  JmhRows(ReportBuilder& builder, const Lines& header, std::size_t columns) : builder_(builder) {
    if (columns > most_events_in_run)
      throw bad_jmh_row(header,
                        fmt::format("has more than the limit of {} columns", most_events_in_run));
    builder_.begin_output_of("JMH");
  }

  EventCount score_in(std::string_view score, std::string_view error, const Lines& line) {
    if (same_word(score, "NaN") || mentions(score, "Infinity") || score == "∞")
      return {.missing = "JMH gave no number"};
    const std::optional<Number> number = decimals_.read(score, line);
    if (!number) throw bad_jmh_row(line, "has no number for its score");
    EventCount count{.value = number->value, .rounding = number->rounding};
    if (const auto reach = decimals_.read(error, line)) count.error = std::abs(reach->value);
    return count;
  }

  void add(JmhBenchmark benchmark, EventCount count, std::string_view unit) {
    count.unit = unit;
    const std::size_t colon = benchmark.name.find(':');
    const bool secondary = colon != std::string::npos;
    if (secondary) count.name = benchmark.name.substr(colon + 1);
    benchmark.name = benchmark.name.substr(0, colon);
    const bool follows = last_ && last_->name == benchmark.name && last_->mode == benchmark.mode &&
                         last_->params == benchmark.params;
    last_ = benchmark;
    if (!secondary) return begin_jmh_run(builder_, std::move(benchmark), std::move(count));
    if (!follows)
      begin_jmh_run(builder_, std::move(benchmark), {.missing = "its row is not above this one"});
    builder_.add(std::move(count));
  }

 private:
  ReportBuilder& builder_;
  DecimalReader decimals_;
  std::optional<JmhBenchmark> last_;
};

void read_jmh_csv_row(const CsvRow& header, CsvRow row, const Lines& line, JmhRows& rows) {
  if (row.size() > header.size())
    throw bad_jmh_row(line,
                      "has more fields than the header, as when decimal commas are not quoted");
  if (std::ranges::count(line.text(), '"') % 2 != 0) throw bad_jmh_row(line, "ends inside quotes");
  row.resize(header.size());
  JmhBenchmark benchmark{row[0], row[1]};
  std::string_view score, error, unit;
  for (std::size_t i = 2; i < header.size(); ++i) {
    if (same_word(header[i], "Threads")) benchmark.threads = parse_count(row[i]);
    if (same_word(header[i], "Samples")) benchmark.samples = parse_count(row[i]);
    if (same_word(header[i], "Score") || same_word(header[i], "Mean")) score = row[i];
    if (mentions(header[i], " Error") && !mentions(header[i], ":")) error = row[i];
    if (same_word(header[i], "Unit")) unit = row[i];
    if (starts_with_word(header[i], "Param:") && !row[i].empty())
      benchmark.params.emplace_back(trimmed(split_at(header[i], ':').second), row[i]);
  }
  if (unit.empty() || starts_with_digit(unit))
    throw bad_jmh_row(line, "has no unit in its column, so it is cut short or shifted");
  rows.add(std::move(benchmark), rows.score_in(score, error, line), unit);
}

// Benchmark  (size)  Mode  Cnt  Score  Error  Units
bool is_jmh_heading(std::string_view line) {
  if (!starts_with_word(trimmed(line), "Benchmark")) return false;
  const Words words = words_of(line);
  return words.size() > 3 && same_word(words.back(), "Units") && mentions(line, "Mode");
}

// Two spaces or more part the columns, and a value may have single ones in it.
NamedValues table_params(const Words& heading, std::span<const std::string_view> words,
                         const Lines& line) {
  Words names;
  for (const std::string_view word : heading) {
    if (word.size() > 2 && word.starts_with('(') && word.ends_with(')'))
      names.push_back(word.substr(1, word.size() - 2));
  }
  Words values;
  for (const std::string_view word : words) {
    if (words.size() > names.size() && !values.empty() && word.begin() == values.back().end() + 1) {
      values.back() = {values.back().begin(), word.end()};
    } else {
      values.push_back(word);
    }
  }
  if (values.size() != names.size())
    throw bad_jmh_row(line, "does not have one value for each parameter");
  NamedValues params;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!same_word(values[i], "N/A")) params.emplace_back(names[i], values[i]);
  }
  return params;
}

// `figures` is [count] score [± error], or [count] ≈ power. Consoles garble both signs.
EventCount table_score(std::span<const std::string_view> figures, JmhBenchmark& benchmark,
                       const Lines& line, JmhRows& rows) {
  const auto is_sign = [](std::string_view word) {
    return !starts_with_digit(word.substr(word.starts_with('-') ? 1 : 0)) &&
           !same_word(word, "NaN") && word != "∞";
  };
  if (figures.size() > 1 && is_digits(figures[0]) && (figures.size() != 3 || figures[1] != "±")) {
    benchmark.samples = parse_count(figures[0]);
    figures = figures.subspan(1);
  }
  if (figures.size() == 2 && is_sign(figures[0])) return approximate_score(figures[1]);
  if (figures.size() == 3 && is_sign(figures[1]))
    return rows.score_in(figures[0], figures[2], line);
  if (figures.size() != 1) throw bad_jmh_row(line, "has no score and error after its mode");
  return rows.score_in(figures[0], "", line);
}

void read_jmh_table_row(const Words& heading, std::optional<double> threads, const Lines& line,
                        JmhRows& rows) {
  const Words words = words_of(line.text());
  static const Words modes{"thrpt", "avgt", "sample", "ss"};
  const auto is_mode = [](std::string_view word) { return is_among(word, modes); };
  const auto mode = std::find_if(words.rbegin(), words.rend() - 1, is_mode).base() - 1;
  if (mode == words.begin()) return;  // no row of the table
  if (words.end() - mode < 3 || starts_with_digit(words.back()))
    throw bad_jmh_row(line, "is cut short");
  JmhBenchmark benchmark{std::string(words[0]), std::string(*mode),
                         table_params(heading, {words.begin() + 1, mode}, line), threads};
  EventCount count = table_score({mode + 1, words.end() - 1}, benchmark, line, rows);
  rows.add(std::move(benchmark), std::move(count), words.back());
}

}  // namespace

bool read_jmh_json(const ReportText& text, ReportBuilder& builder) {
  const std::string_view start = trimmed(text.all);
  if (!start.starts_with('[') || trimmed(start.substr(1)).find_first_of("{]") != 0) return false;
  builder.begin_output_of("JMH");
  for (const Json& entry : whole_document(text)) {
    const Json& primary = member_of(entry, "primaryMetric");
    if (!primary.is_object()) {
      throw InputError({text.file}, "is a JSON array, but an entry lacks JMH's primaryMetric",
                       "use the file as JMH's `-rf json` wrote it");
    }
    JmhBenchmark benchmark{text_at(entry, "benchmark"), text_at(entry, "mode")};
    benchmark.threads = number_at(entry, "threads");
    if (const auto iterations = number_at(entry, "measurementIterations"))
      benchmark.samples = *iterations * std::max(1.0, number_at(entry, "forks").value_or(1));
    if (const Json& params = member_of(entry, "params"); params.is_object()) {
      for (const auto& [name, value] : params.items())
        benchmark.params.emplace_back(name, plain_json(value));
    }
    begin_jmh_run(builder, std::move(benchmark), jmh_result(primary, ""));
    for (const auto& [name, result] : member_of(entry, "secondaryMetrics").items())
      builder.add(jmh_result(result, name));
  }
  return true;
}

bool read_jmh_csv(const ReportText& text, ReportBuilder& builder) {
  std::optional<JmhRows> rows;
  CsvRow header;
  char separator = 0;
  for (Lines line(text); line.next();) {
    if (const auto found = line.separator_between("Benchmark", "Mode")) {
      separator = *found;
      header = line.fields(separator);
      if (header.size() < 2) return false;
      rows.emplace(builder, line, header.size());
    } else if (rows) {
      CsvRow row = line.fields(separator);
      if (row.size() > 1 || line.lacks_ending() || line.text().starts_with('"'))
        read_jmh_csv_row(header, std::move(row), line, *rows);
    }
  }
  return rows.has_value();
}

bool read_jmh_table(const ReportText& text, ReportBuilder& builder) {
  std::optional<JmhRows> rows;
  Words heading;                            // empty outside a table
  std::set<std::optional<double>> threads;  // as the log above the table gives them
  for (Lines line(text); line.next();) {
    if (is_jmh_heading(line.text())) {
      heading = words_of(line.text());
      rows.emplace(builder, line, heading.size());
    } else if (starts_with_word(line.text(), "# Threads: ")) {
      if (!heading.empty()) threads.clear();
      heading.clear();
      const Words words = words_of(line.text());
      threads.insert(words.size() > 2 ? parse_count(words[2]) : std::nullopt);
    } else if (!heading.empty() && !line.text().starts_with('#')) {
      const auto known_threads = threads.size() == 1 ? *threads.begin() : std::nullopt;
      read_jmh_table_row(heading, known_threads, line, *rows);
    }
  }
  return rows.has_value();
}

}  // namespace heapline::reports
