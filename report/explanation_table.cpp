#include "report/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "analysis/sentences.hpp"
#include "analysis/wording.hpp"

namespace heapline {
namespace {

using wording::amount;
using wording::negligible;
using wording::percent;
using wording::value_of;
using Metrics = std::vector<Metric>;

constexpr double bar_width = 40;

std::string bar(double share) {
  return std::string(share > 0 ? std::lround(std::min(share, 1.0) * bar_width) : 0, '#');
}

// "L1", "L1 load", "page walks"
std::string brief_name(Metric metric) {
  const std::string& words = spec_of(metric).words;
  return words.substr(0, words.rfind(" misses"));
}

// The L1, and the levels at which either arm sees something.
Metrics metrics_to_show(const Figures& total) {
  Metrics shown;
  for (const Metric headline : headline_misses()) {
    const Metric metric = total.as_measured(headline);
    const auto measured = wording::found_in(total.measured, metric);
    if (headline == Metric::l1d_misses || value_of(total.predicted, headline) >= negligible ||
        (measured && measured->low >= 10 * negligible)) {
      shown.push_back(headline);
      if (metric != headline) shown.push_back(metric);
    }
  }
  return shown;
}

void put_figures(TextTable& table, const Metrics& metrics, const Figures& figures) {
  const MetricValues& predicted = figures.predicted;
  for (const Metric metric : {Metric::loads, Metric::stores}) {
    const double count = value_of(predicted, metric);
    table.put_number(name_of(metric), count == 0 ? "" : amount(count));
  }
  for (const Metric metric : metrics) {
    const std::string name = brief_name(metric);
    table.put_number(name, predicted.contains(metric) ? amount(predicted.at(metric)) : "");
    std::string text;
    if (const auto m = wording::found_in(figures.measured, metric)) {
      const double reach = std::max(m->high - m->value, m->value - m->low);
      text = fmt::format("{} +-{}", amount(m->value), amount(reach));
    }
    table.put_number(name + " measured", text);
  }
}

TextTable sites_table(const Breakdown& figures, const std::optional<sim::LineUse>& use) {
  const Metrics metrics = metrics_to_show(figures.total);
  std::multimap<double, std::string, std::greater<>> by_misses;
  for (const auto& [name, site] : figures.sites)
    by_misses.emplace(value_of(site.predicted, Metric::l1d_misses), name);

  TextTable table;
  const auto add_row = [&](const std::string& name, const Figures& row, const double* bytes_used) {
    table.next_row();
    table.put("site", name);
    put_figures(table, metrics, row);
    if (bytes_used != nullptr) table.put_number("bytes used", fmt::format("{:.1f}", *bytes_used));
  };
  for (const auto& [misses, name] : by_misses) {
    const bool has_use = use && use->bytes_by_site.contains(name) && misses >= negligible;
    add_row(name, figures.sites.at(name), has_use ? &use->bytes_by_site.at(name) : nullptr);
  }
  add_row("(all)", figures.total, use && use->fetched >= negligible ? &use->bytes_used : nullptr);
  return table;
}

TextTable classes_table(const sim::Causes& causes) {
  TextTable table;
  const auto add_row = [&](std::string level, const std::string& site,
                           const sim::ClassifiedMisses& misses) {
    table.next_row();
    table.put("cache", std::move(level));
    table.put("site", site);
    table.put_number("misses", amount(std::reduce(misses.begin(), misses.end())));
    for (std::size_t i = 0; i < misses.size(); ++i)
      table.put_number(sim::miss_class_names[i], amount(misses[i]));
  };
  for (const sim::LevelMisses& level : causes.levels) {
    add_row(fmt::format("{}, {}", brief_name(level.metric), format_size(level.size)), "(all)",
            level.total);
    for (const auto& [site, misses] : level.sites) {
      if (level.sites.size() > 1 && std::ranges::max(misses) >= negligible)
        add_row("", site, misses);
    }
  }
  return table;
}

TextTable line_use_table(const std::optional<sim::LineUse>& use) {
  if (!use || use->fetched < negligible) return {};
  const std::uint64_t eighth = use->line.count() / use->by_eighths.size();
  TextTable table;
  for (std::size_t i = 0; i < use->by_eighths.size(); ++i) {
    if (use->by_eighths[i] < negligible) continue;
    table.next_row();
    table.put_number("bytes used", fmt::format("{} to {}", i * eighth + 1, (i + 1) * eighth));
    table.put_number("lines", percent(use->by_eighths[i]));
    table.put(" ", bar(use->by_eighths[i]));
  }
  return table;
}

// Powers of two, the machine's sizes and the feet of cliffs, with only the ends of a level stretch.
TextTable curve_table(const std::vector<sim::CurvePoint>& whole) {
  constexpr double cliff = 0.2;
  std::vector<sim::CurvePoint> curve;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const sim::CurvePoint& point = whole[i];
    if (i == 0 || i + 1 == whole.size() || !point.levels.empty() ||
        std::has_single_bit(point.size.count()) || whole[i - 1].ratio - point.ratio > cliff) {
      curve.push_back(point);
    }
  }
  TextTable table;
  for (std::size_t i = 0; i < curve.size(); ++i) {
    const sim::CurvePoint& point = curve[i];
    const bool is_level =
        i > 0 && curve[i - 1].ratio - curve[std::min(i + 1, curve.size() - 1)].ratio < 0.001;
    if (point.levels.empty() && is_level) continue;
    table.next_row();
    table.put_number("size", format_size(point.size));
    table.put("this machine", point.levels.empty() ? "" : "<- " + point.levels);
    table.put_number("misses", amount(point.misses));
    table.put_number("ratio", fmt::format("{:.1f}%", 100 * point.ratio));
    table.put(" ", bar(point.ratio));
  }
  return table;
}

// The body of the costliest kind of method, and the comment that heads it.
std::pair<std::string, std::string> method_to_list(const std::vector<ListedLine>& listing) {
  std::map<std::string, double> misses;
  for (const ListedLine& line : listing) {
    if (!line.body.starts_with("method")) continue;
    misses[line.body] += value_of(line.figures.predicted, Metric::l1d_misses) +
                         value_of(line.figures.predicted, Metric::l1i_misses);
  }
  if (misses.empty()) return {};
  if (misses.size() == 1) return {misses.begin()->first, "; the method, in all its copies"};
  return {std::ranges::max_element(misses, {}, [](const auto& each) { return each.second; })->first,
          fmt::format("; the costliest of {} kinds of method", misses.size())};
}

// The loop, the costliest kind of method, and the runtime's sites.
void add_listing(Document& document, const Explanation& explanation, const Figures& total) {
  const auto [costliest, heading] = method_to_list(explanation.listing);
  const Metrics metrics = metrics_to_show(total);
  TextTable table;
  const auto add_row = [&](std::string offset, std::string text) {
    table.next_row();
    table.put("offset", std::move(offset));
    table.put("instruction", std::move(text));
  };
  std::size_t left_out = 0;
  const ListedLine* previous = nullptr;
  for (const ListedLine& line : explanation.listing) {
    const bool is_method = line.body.starts_with("method");
    if (is_method && line.body != costliest) continue;
    if (is_method && (previous == nullptr || previous->body != line.body)) add_row("", heading);
    if (line.is_idle && (previous == nullptr || !previous->is_idle)) add_row("", "...");
    previous = &line;
    left_out += line.is_idle;
    if (line.is_idle) continue;
    if (line.body == "runtime") add_row("", "; in the runtime");
    if (line.body != "runtime") add_row(fmt::format("{:04x}", line.offset), line.text);
    table.put("site", line.site);
    const auto is_zero = [](const auto& figure) { return figure.second < negligible; };
    if (!line.site.empty() || !std::ranges::all_of(line.figures.predicted, is_zero))
      put_figures(table, metrics, figures_of(line.figures));
  }
  document.table("x86 listing", table);
  const std::string& why_not = explanation.why_listing_not_measured;
  const std::string idle = fmt::format(
      "{} instructions of paths that did not run are left out; --format json has them.", left_out);
  document.sentences({left_out == 0 ? "" : idle,
                      why_not.empty()
                          ? "Instructions were measured by the probe, in a run of their own."
                          : fmt::format("No instruction was measured: {}.", why_not)});
}

void add_part(Document& document, const AssessedScenario& own, Part part) {
  if (own[part].sites.empty() && (own[part].total.measured.empty() || part == Part::collector))
    return;
  constexpr std::array titles{"", "-- The work on the methods", "-- The first calls",
                              "-- The collector"};
  document.sentences({titles.at(static_cast<std::size_t>(part))});
  const Explanation& explanation = own.record->explanation.value();
  const sim::Causes& causes = explanation.causes[part];
  document.table("Misses by site", sites_table(own[part], causes.line_use));
  document.table("Misses by class", classes_table(causes));
  if (part == Part::collector) return;
  document.table("Use of each line that missed the L1", line_use_table(causes.line_use));
  document.table("Miss-ratio curve: data in a fully associative LRU cache with no prefetcher",
                 curve_table(causes.data_curve));
  document.table("Miss-ratio curve: code in a fully associative LRU cache",
                 curve_table(causes.code_curve));
  if (part == own.record->generated_code() && !explanation.listing.empty())
    add_listing(document, explanation, own[part].total);
}

}  // namespace

void add_explanations(Document& document, const Assessment& all) {
  for (const AssessedScenario& own : all.scenarios) {
    if (!own.record->explanation) continue;
    document.heading(own.label);
    document.list("", own.sentences);
    for (const Part part : all_parts) add_part(document, own, part);
  }
}

}  // namespace heapline
