#include "importers/counter_report.hpp"

#include <array>

#include "importers/report_builder.hpp"
#include "native/counters/pcm_output.hpp"

namespace heapline::reports {
namespace {

struct Unreadable {
  std::string_view sign, cause, remedy;
};

// The first match wins.
constexpr std::array<Unreadable, 11> unreadable_forms{{
    {"Core (SKT)", "is PCM's screen text, whose counts are cut to a few digits",
     "record it again with `pcm -csv=FILE`"},
    {"Core | IPC", "is pcm-core's screen text, whose counts are cut to a few digits",
     "record it again with `pcm-core -csv=FILE`"},
    {"InvariantTSC\"", "is pcm-raw's JSON, which is not supported",
     "record it again with `pcm-raw -csv=FILE`"},
    {"L3MISS",
     "has PCM's columns, but not under PCM's two header rows, so it was rearranged and its units "
     "are unknown",
     "use the file as `pcm -csv=FILE` wrote it"},
    {"Score Error (", "has JMH's columns, but Benchmark and Mode are not the first",
     "use the file as JMH wrote it"},
    {"# JMH ", "is a JMH log that stops before the table of results",
     "let the run finish, or have JMH write a file with `-rf json`"},
    {"iterations,real_time", "is Google Benchmark's CSV, which is not supported",
     "run it with --benchmark_out=FILE --benchmark_out_format=json"},
    {"CPU   Iterations", "is Google Benchmark's screen text, whose counters are rounded",
     "run it with --benchmark_out=FILE --benchmark_out_format=json"},
    {"\"scenarios\"", "holds heapline's own results",
     "show them with `heapline report`, or use `heapline compare`"},
    {"perf_event_paranoid", "holds perf's refusal to count",
     "run `sudo sysctl kernel.perf_event_paranoid=2`, and record it again"},
    {"Performance counter stats", "has perf's heading but no counts under it",
     "record it again, without --metric-only"},
}};

[[noreturn]] void refuse_unknown_format(const ReportText& text) {
  const Location where{text.file};
  const std::string_view start = text.all.substr(0, longest_report_line.count());
  for (const Unreadable& form : unreadable_forms) {
    if (mentions(start, form.sign)) throw InputError(where, form.cause, form.remedy);
  }
  const bool unsupported = mentions(start, "unsupported processor");
  if (unsupported || mentions(start, "Counter Monitor")) {
    throw InputError(where,
                     fmt::format("holds PCM's messages and no counts{} ({})",
                                 unsupported ? ", from an unsupported processor" : "",
                                 printable(native::pcm_refusal(start).cause())),
                     "name the file that -csv=FILE wrote; where PCM doesn't work, use `perf stat`");
  }
  throw InputError(where,
                   trimmed(text.all).empty() ? "is empty" : "is no counter report of a known kind",
                   "name the output of `perf stat -o FILE` (plain, -x or -j), of PCM's -csv=FILE, "
                   "of JMH, or of Google Benchmark's --benchmark_out=FILE");
}

// Takes out what terminals, build tools and locales put in: colour, sbt's prefix, and the spaces
// and the apostrophe that are not ASCII.
void make_plain(std::string& text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> replacements{
      {{"\u00A0", " "}, {"\u202F", " "}, {"\u2009", " "}, {"\u2019", "'"}, {"[info] ", ""}}};
  std::size_t kept = 0;
  for (std::string_view rest = without_byte_order_mark(text); !rest.empty();) {
    const std::size_t colour_end =
        rest.starts_with("\x1B[") ? rest.find_first_not_of("0123456789;", 2) : rest.size();
    if (colour_end < rest.size() && rest[colour_end] == 'm') {
      rest.remove_prefix(colour_end + 1);
      continue;
    }
    const auto* const special = std::ranges::find_if(replacements, [&](const auto& pair) {
      return rest.front() == pair.first.front() && rest.starts_with(pair.first);
    });
    const auto [from, to] =
        special != replacements.end() ? *special : std::pair{rest.substr(0, 1), rest.substr(0, 1)};
    for (const char c : to) text[kept++] = c;
    rest.remove_prefix(from.size());
  }
  text.resize(kept);
}

}  // namespace

Interval EventCount::interval(double scale) const {
  const double middle = value.value();
  const double reach = rounding + error.value_or(0);
  const double low = middle < 0 ? middle - reach : std::max(0.0, middle - reach);
  return {middle * scale, (order_of_magnitude ? middle / std::sqrt(10) : low) * scale,
          (order_of_magnitude ? middle * std::sqrt(10) : middle + reach) * scale};
}

CounterReport read_counter_report(std::string text, const std::string& file,
                                  const Selection& selection) {
  if (text.find('\0') != std::string_view::npos) {
    throw InputError({file},
                     text.starts_with("PERFILE2") ? "is a recording by `perf record`"
                                                  : "is binary, or text in UTF-16",
                     "name a report saved as UTF-8 text, such as that of `perf stat -o FILE`");
  }
  make_plain(text);
  const ReportText report{file, text};
  // JMH comes before perf, whose output its log may quote.
  for (const auto read :
       {read_jmh_json, read_perf_json, read_google_benchmark, read_jmh_csv, read_jmh_table,
        read_pcm_core, read_pcm_raw_transposed, read_pcm_columns, read_perf_csv, read_perf_text}) {
    ReportBuilder builder(file, selection);
    if (read(report, builder)) return builder.finish();
  }
  refuse_unknown_format(report);
}

}  // namespace heapline::reports
