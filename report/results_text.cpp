#include "report/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/sentences.hpp"
#include "analysis/wording.hpp"
#include "report/figures_table.hpp"

namespace heapline {
namespace {

class ResultsWriter {
 public:
  ResultsWriter(const Assessment& all, Document& document)
      : all_(all), provenance_(all.run->provenance), document_(document) {}

  void add_overview() {
    const bool details = document_.view().details;
    const std::vector<FiguresRow> differences = rows_of(&Breakdown::minus_baseline);
    document_.table(fmt::format("What each {} costs, against {}",
                                kind_of_variant(provenance_.baseline), all_.baseline_name),
                    figures_table(all_, differences, true, details));
    std::vector<FiguresRow> asides;
    for (const AssessedScenario& own : all_.scenarios) {
      for (const auto& [kind, figures] : own.apart)
        asides.push_back({.scenario = &own,
                          .figures = &figures,
                          .part = own.record->main_part(),
                          .aside = words_for(kind)});
    }
    document_.table("Apart from the barrier", figures_table(all_, asides, true, details));
    std::vector<FiguresRow> totals = rows_of(&Breakdown::total);
    const bool shows_all = details || differences.empty();
    std::erase_if(totals, [&](const FiguresRow& row) {
      return !shows_all &&
             (row.scenario->is_baseline || !row.scenario->main().minus_baseline.empty());
    });
    document_.table(shows_all ? "Each scenario" : "Scenarios that have no baseline",
                    figures_table(all_, totals, false, details));
    const bool has_effects = std::ranges::any_of(
        differences, [](const FiguresRow& row) { return !row.figures->effects.empty(); });
    const bool is_told = std::ranges::count(all_.findings, all_.model_match) > 0;
    Texts below{context(), is_told ? "" : all_.model_match};
    if (has_effects)
      below[0] +=
          " \"Is it real?\" goes by the hardware alone; \"the model\" says only whether the "
          "prediction matches.";
    for (const Remark& note : all_.notes) {
      const bool is_of_all = note.scenarios.size() == all_.scenarios.size();
      below.push_back(fmt::format("Note: {}.", is_of_all ? note.text : all_.text_of(note)));
    }
    document_.sentences(below);
  }

  void add_sites() {
    std::vector<FiguresRow> rows;
    for (const AssessedScenario& own : all_.scenarios) {
      for (const Part part : operation_parts) {
        for (const auto& [site, figures] : own[part].sites)
          rows.push_back({&own, &figures, part, site});
      }
    }
    document_.table("Each site", figures_table(all_, rows, false, document_.view().details));
  }

  void add_details() {
    Texts costs;
    for (const Cost& cost : all_.costs)
      costs.push_back(fmt::to_string(fmt::join(cost.sentences, " ")));
    if (costs.size() > 1) document_.list("Each in words", costs);
    TextTable time, slow_paths, collections;
    std::vector<FiguresRow> collector;
    for (const AssessedScenario& own : all_.scenarios) {
      if (!own.collector.total.empty()) collector.push_back({&own, &own.collector.total});
      if (!own.record->simulated) continue;
      add_time(time, own);
      for (bool first = true; const auto& [path, rate] : own.record->simulated->slow_paths) {
        start_row(slow_paths, all_, own, std::exchange(first, false));
        slow_paths.put("path", path);
        slow_paths.put_number("times in 1000 operations", wording::amount(1000 * rate));
      }
      const CollectionCounts& counts = own.record->simulated->collections;
      if (counts == CollectionCounts{}) continue;
      start_row(collections, all_, own);
      collections.put_number("young", fmt::to_string(counts.young));
      collections.put_number("full", fmt::to_string(counts.full));
    }
    document_.table("Where the predicted time goes", time);
    document_.table("Slow paths taken, predicted", slow_paths);
    document_.table("The collector, for each mutator operation",
                    figures_table(all_, collector, false, false));
    document_.table("Collections in the simulated operations", collections);
  }

  void add_checks() {
    Texts checks;
    for (const Remark& check : all_.checks) checks.push_back(all_.text_of(check));
    document_.list("Check the benchmark", checks);
  }

 private:
  [[nodiscard]] std::vector<FiguresRow> rows_of(Figures Breakdown::* which) const {
    std::vector<FiguresRow> rows;
    for (const AssessedScenario& own : all_.scenarios) {
      for (const Part part : operation_parts) {
        if (!(own[part].*which).empty()) rows.push_back({&own, &(own[part].*which), part});
      }
    }
    return rows;
  }

  // The kernel, with the settings that are its own or unusual, and not swept.
  [[nodiscard]] std::string subject() const {
    if (all_.labels.mixes_kernels()) return "each kernel";
    const Scenario& first = all_.scenarios.front().scenario();
    const Texts unusual = unusual_keys(first);
    Texts fixed;
    for (const auto& [key, value] : first.parameters) {
      const bool is_own =
          std::ranges::count(first.kernel->parameters, key, &ParameterSpec::name) > 0;
      if ((is_own || std::ranges::count(unusual, key) > 0) &&
          std::ranges::count(all_.labels.swept_keys(), key) == 0) {
        fixed.push_back(key);
      }
    }
    return fmt::format("{}{}{}",
                       all_.run->is_imported() ? provenance_.imported_from : first.kernel->name,
                       fixed.empty() ? "" : " ", settings_text(first, fixed));
  }

  [[nodiscard]] std::string context() const {
    const Run& run = *all_.run;
    Texts arms;
    if (std::ranges::count(provenance_.arms, "sim") > 0) {
      arms.push_back("predicted by the model of " +
                     (run.machines.size() == 1 ? run.machines.front().name : "each machine"));
    }
    const auto is_measured = [](const AssessedScenario& own) {
      return !own.main().total.measured.empty();
    };
    if (provenance_.measured_on && std::ranges::any_of(all_.scenarios, is_measured)) {
      Texts sources = provenance_.sources;
      sources.emplace_back("clock");
      arms.push_back(fmt::format("measured on {} by {}", provenance_.measured_on->cpu_model,
                                 wording::listed(sources)));
    }
    if (run.is_imported()) arms.push_back("as reported by " + wording::listed(provenance_.sources));
    std::string text =
        fmt::format("Figures are for one {} of {}{}{}.",
                    all_.scenarios.front().record->is_cycle() ? "whole cycle" : "operation",
                    subject(), arms.empty() ? "" : ", ", fmt::join(arms, " and "));
    if (run.positions) {
      text += fmt::format(" This is {}: {} of {} scenarios.",
                          provenance_.shard ? "shard " + provenance_.shard->text() : "incomplete",
                          run.scenarios.size(), provenance_.sweep_size);
    }
    return document_.view().details || document_.view().is_markdown
               ? text
               : text + " --details shows more.";
  }

  void add_time(TextTable& table, const AssessedScenario& own) const {
    const MetricValues& predicted = own[own.record->generated_code()].total.predicted;
    if (!predicted.contains(Metric::instruction_ns)) return;
    start_row(table, all_, own);
    for (const Metric part : time_metrics)
      table.put_number(name_of(part), wording::amount(wording::value_of(predicted, part)));
  }

  const Assessment& all_;
  const Provenance& provenance_;
  Document& document_;
};

}  // namespace

std::string results_text(const Assessment& all, const View& view, bool with_causes) {
  Document document(view);
  document.sentences(all.findings);
  if (all.scenarios.empty()) return document.text();
  ResultsWriter writer(all, document);
  writer.add_overview();
  if (view.sites) writer.add_sites();
  if (view.details) writer.add_details();
  writer.add_checks();
  if (with_causes || view.details) add_explanations(document, all);
  return document.text();
}

}  // namespace heapline
