#include "report/figures_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/wording.hpp"

namespace heapline {
namespace {

using wording::found_in;

class FiguresTable {
 public:
  FiguresTable(const Assessment& all, bool are_differences, bool with_zeros)
      : all_(all),
        number_(are_differences ? wording::signed_amount : wording::amount),
        are_differences_(are_differences),
        with_zeros_(with_zeros) {}

  void add_line_for_each_metric(const FiguresRow& row) {
    const std::vector<Metric> metrics = visible_in(*row.figures);
    for (const Metric metric : metrics) {
      start(row, metric == metrics.front());
      put_both_arms(row, metric);
    }
    if (!metrics.empty()) return;
    start(row, true);
    table.put("metric", "(all zero)");
  }

  void add_column_for_each_metric(const std::vector<FiguresRow>& rows) {
    std::set<Metric> columns;
    for (const FiguresRow& row : rows) {
      for (const Metric metric : visible_in(*row.figures)) columns.insert(metric);
    }
    if (columns.empty() || !are_differences_) columns.insert(Metric::l1d_misses);
    for (const FiguresRow& row : rows) {
      start(row, true);
      for (const Metric metric : columns) {
        const auto value = found_in(row.figures->predicted, metric);
        table.put_number(name_of(metric), value ? number_(*value) : "");
        table.put_beside(name_of(metric), share_text(row.figures->predicted_shares, metric, value));
      }
      Texts ranges;
      for (const Metric metric : row.figures->shown_metrics()) {
        const std::string range = range_text(*row.figures, metric);
        if (!range.empty()) ranges.push_back(fmt::format("{} {}", name_of(metric), range));
      }
      table.put("range over page placements", fmt::to_string(fmt::join(ranges, ", ")));
    }
  }

  TextTable table;

 private:
  [[nodiscard]] std::vector<Metric> visible_in(const Figures& figures) const {
    std::vector<Metric> metrics = figures.shown_metrics();
    if (with_zeros_) return metrics;
    std::erase_if(metrics, [&](Metric metric) {
      // A total of the model's own code says little; a difference in it is a barrier's cost.
      return (figures.is_zero(metric) && range_text(figures, metric).empty()) ||
             (metric == Metric::instructions && !are_differences_ &&
              !figures.measured.contains(metric));
    });
    return metrics;
  }

  static std::string share_text(const MetricValues& shares, Metric metric,
                                std::optional<double> value) {
    if (!shares.contains(metric) || std::abs(value.value_or(0)) < wording::negligible) return "";
    return wording::signed_percent(shares.at(metric));
  }

  // Only one that is wide enough to matter. A time's would repeat what the misses' says.
  [[nodiscard]] std::string range_text(const Figures& figures, Metric metric) const {
    const auto range = found_in(figures.placement_ranges, metric);
    if (!range || (!with_zeros_ &&
                   (metric == Metric::ns || range->high - range->low < spec_of(metric).floor)))
      return "";
    return fmt::format("{} to {}", number_(range->low), number_(range->high));
  }

  void start(const FiguresRow& row, bool first) {
    start_row(table, all_, *row.scenario, first);
    table.put("part", first ? std::string(wording::words_for(row.part)) : "");
    table.put("what", first ? std::string(row.aside) : "");
    table.put("site", first ? std::string(row.site) : "");
  }

  void put_both_arms(const FiguresRow& row, Metric metric) {
    const Figures& figures = *row.figures;
    const auto predicted = found_in(figures.predicted, metric);
    const auto measured = found_in(figures.measured, metric);
    const auto effect = found_in(figures.effects, metric);
    const auto verdict = found_in(figures.verdicts, metric);
    table.put("metric", std::string(name_of(metric)));
    table.put_number("predicted", predicted ? number_(*predicted) : "");
    table.put_beside("predicted", share_text(figures.predicted_shares, metric, predicted));
    table.put_number("its range", range_text(figures, metric));
    table.put_number("measured", measured ? number_(measured->value) : "");
    table.put_beside("measured",
                     measured ? share_text(figures.measured_shares, metric, measured->value) : "");
    // Another tool's is at its own level of confidence, or only its rounding.
    const char* interval = all_.run->is_imported() ? "interval" : "95% interval";
    for (const char* column : {interval, "source", "is it real?", "the model", "but"})
      table.put(column, "");
    if (!measured) return;
    table.put_number(interval,
                     fmt::format("{} to {}", number_(measured->low), number_(measured->high)));
    if (all_.run->provenance.sources.size() > 1 || all_.run->is_imported())
      table.put("source", measured->source);
    if (effect) table.put("is it real?", figures.answer_for(metric));
    const bool says_little = verdict == Verdict::agrees && figures.is_near_zero(metric);
    if (verdict)
      table.put("the model", says_little ? "both near 0" : std::string(name_of(*verdict)));
    table.put("but", measured->caveat);
  }

  const Assessment& all_;
  std::string (*number_)(double);
  bool are_differences_, with_zeros_;
};

}  // namespace

void start_row(TextTable& table, const Assessment& all, const AssessedScenario& own, bool first) {
  table.next_row();
  if (all.labels.mixes_kernels()) table.put("scenario", first ? own.label : "");
  for (const std::string& key : all.labels.swept_keys()) {
    const ParameterValue* value = own.scenario().parameters.find(key);
    const bool is_number = value != nullptr && std::holds_alternative<std::uint64_t>(*value);
    table.put_key(key, first ? value_text(own.scenario(), key) : "",
                  is_number ? Align::right : Align::left);
  }
}

TextTable figures_table(const Assessment& all, const std::vector<FiguresRow>& rows,
                        bool are_differences, bool with_zeros) {
  FiguresTable writer(all, are_differences, with_zeros);
  if (std::ranges::all_of(rows,
                          [](const FiguresRow& row) { return row.figures->measured.empty(); })) {
    writer.add_column_for_each_metric(rows);
  } else {
    for (const FiguresRow& row : rows) writer.add_line_for_each_metric(row);
  }
  return std::move(writer.table);
}

}  // namespace heapline
