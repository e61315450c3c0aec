#include "calibration/scorecard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <set>

#include "analysis/wording.hpp"
#include "report/text_table.hpp"

namespace heapline {
namespace {

bool is_scored(Metric metric) {
  return spec_of(metric).kind == MetricKind::miss || metric == Metric::ns;
}

std::string culprit_of(Metric metric, const Breakdown& part) {
  if (metric == Metric::ns) {
    const Metric largest = std::ranges::max(
        {Metric::instruction_ns, Metric::cache_ns, Metric::tlb_ns, Metric::fence_ns}, {},
        [&](Metric each) { return wording::value_of(part.total.predicted, each); });
    return fmt::format("predicted as mostly {}", name_of(largest));
  }
  std::string culprit;
  double furthest = -1;
  for (const auto& [name, site] : part.sites) {
    const double expected = wording::value_of(site.predicted, metric);
    const bool known = site.measured.contains(metric);
    // A source that tells no sites apart leaves only the model's largest to suspect.
    const double found = known ? site.measured.at(metric).value : 0;
    if (std::abs(expected - found) <= furthest) continue;
    furthest = std::abs(expected - found);
    culprit = known ? fmt::format("site {}: {:.2f} against {:.2f}", name, expected, found)
                    : fmt::format("site {}: {:.2f}, not measured apart", name, expected);
  }
  return culprit;
}

void summarise(MetricScore& score) {
  std::vector<double> errors, spreads;
  for (const Cell& cell : score.cells) {
    ++score.verdicts.at(static_cast<std::size_t>(cell.verdict));
    const double off = std::abs(cell.predicted - cell.measured.value);
    const bool close = off <= close_share * cell.measured.value ||
                       (score.metric != Metric::ns && off <= close_misses);
    score.share_close += close ? 1 : 0;
    if (score.metric != Metric::ns && cell.measured.value < fewest_misses) continue;
    errors.push_back(cell.error());
    spreads.push_back(cell.spread());
    if (!score.worst || cell.error() > score.worst->error()) score.worst = cell;
  }
  score.share_close /= static_cast<double>(score.cells.size());
  score.large_cells = errors.size();
  if (errors.empty()) return;
  score.median_error = boost::math::statistics::median(errors);
  score.median_spread = boost::math::statistics::median(spreads);
}

// Where an operation is a cycle, the model has only the first calls after it.
std::vector<MetricScore> scores_in(const Assessment& all, bool of_plain_lru) {
  std::map<Metric, std::vector<Cell>> cells;
  for (std::size_t i = 0; i < all.scenarios.size(); ++i) {
    const AssessedScenario& own = all.scenarios[i];
    const Breakdown& part = own[own.record->generated_code()];
    const MetricValues& predicted = of_plain_lru ? own.record->plain_lru : part.total.predicted;
    for (const auto& [metric, verdict] : part.total.verdicts) {
      if (!own.is_sound || !is_scored(metric) || !predicted.contains(metric)) continue;
      cells[metric].push_back({i, predicted.at(metric), part.total.measured.at(metric), verdict,
                               culprit_of(metric, part)});
    }
  }
  std::vector<MetricScore> scores;
  for (auto& [metric, of_metric] : cells)
    summarise(scores.emplace_back(MetricScore{metric, std::move(of_metric)}));
  return scores;
}

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json cell_json(const Cell& cell, const Assessment& all) {
  return {{"scenario", all.labels.name_of(all.scenarios[cell.scenario].scenario())},
          {"predicted", cell.predicted},
          {"measured", cell.measured.value},
          {"standard_error", cell.measured.standard_error},
          {"verdict", name_of(cell.verdict)},
          {"culprit", cell.culprit}};
}

Json metric_json(const MetricScore& score, const Scorecard& card, const Assessment& all) {
  Json row{{"metric", name_of(score.metric)},
           {"source", score.cells.front().measured.source},
           {"cells", score.cells.size()},
           {"large_cells", score.large_cells},
           {"median_error", or_null(score.median_error)},
           {"worst_error", score.worst ? Json(score.worst->error()) : Json()},
           {"share_close", score.share_close},
           {"spread", or_null(score.median_spread)},
           {"agrees", score.verdicts[0]},
           {"differs", score.verdicts[1]},
           {"inconclusive", score.verdicts[2]},
           {"target", !score.is_resolved()   ? "unresolved"
                      : score.meets_target() ? "met"
                                             : "missed"}};
  const auto plain = std::ranges::find(card.plain_scores, score.metric, &MetricScore::metric);
  if (plain != card.plain_scores.end()) {
    row["plain_lru"] = {{"median_error", or_null(plain->median_error)},
                        {"share_close", plain->share_close}};
  }
  if (score.worst) row["worst"] = cell_json(*score.worst, all);
  return row;
}

Texts notes_on(const Scorecard& card, const Assessment& all) {
  Texts notes;
  for (const std::string& scenario : card.unscored) notes.push_back("not scored: " + scenario);
  if (const auto unsteady = std::ranges::count(all.run->scenarios, false, is_steady_enough)) {
    notes.push_back(fmt::format(
        "the machine is noisy: after extra samples, {} of {} scenarios still have a spread above "
        "the target",
        unsteady, all.scenarios.size()));
  }
  return notes;
}

Texts findings_on(const Scorecard& card, const std::string& model) {
  Words missed;
  for (const MetricScore& score : card.scores) {
    if (score.misses_target()) missed.push_back(name_of(score.metric));
  }
  std::string outcome = "misses no target, but not all could be judged";
  if (card.standing == Standing::passed) outcome = "meets every target";
  if (card.standing == Standing::failed) outcome = "misses the target for ";
  Texts findings{fmt::format("The model {} {}{}.", model, outcome, fmt::join(missed, ", "))};
  if (!card.not_judged.empty())
    findings.push_back(
        fmt::format("Not predicted, or too noisy to judge: {}.", fmt::join(card.not_judged, ", ")));
  if (!card.unscored.empty())
    findings.push_back("Not scored, among others in the notes: " + card.unscored.front() + '.');
  return findings;
}

std::string percent(const Json& share) { return share.is_null() ? "" : wording::percent(share); }

}  // namespace

Scorecard scorecard_of(const Assessment& all) {
  Scorecard card{scores_in(all, false), scores_in(all, true), {}, {}, Standing::passed};
  std::set<Metric> measured;
  for (const AssessedScenario& own : all.scenarios) {
    const Figures& figures = own[own.record->generated_code()].total;
    Texts causes = own.failures;
    std::ranges::copy(own.skips, std::back_inserter(causes));
    if (own.record->lacked_its_pages()) causes.emplace_back("it didn't get its huge pages");
    if (causes.empty() && figures.measured.empty()) causes.emplace_back("it was not measured");
    for (const std::string& cause : causes)
      card.unscored.push_back(fmt::format("{}: {}", all.labels.name_of(own.scenario()), cause));
    for (const auto& entry : figures.measured) measured.insert(entry.first);
  }
  if (all.run->positions) card.unscored.emplace_back("the scenarios that this part of a run lacks");
  for (const Metric metric : measured) {
    const auto score = std::ranges::find(card.scores, metric, &MetricScore::metric);
    if (is_scored(metric) && (score == card.scores.end() || !score->is_resolved()))
      card.not_judged.push_back(name_of(metric));
  }
  const bool has_an_error = std::ranges::any_of(card.scores, &MetricScore::large_cells);
  if (!card.unscored.empty() || !card.not_judged.empty() || !has_an_error)
    card.standing = Standing::not_judged;
  if (std::ranges::any_of(card.scores, &MetricScore::misses_target))
    card.standing = Standing::failed;
  return card;
}

bool is_steady_enough(const ScenarioRecord& record) {
  const Observed& total = record.parts[record.generated_code()].total;
  return std::ranges::all_of(total.measured, [](const auto& entry) {
    const Metric metric = entry.first;
    const Interval reading = entry.second.interval();
    // More samples don't steady these two: a shared L3 drifts, and the probe barely sees the DTLB.
    if (metric == Metric::l3_misses || metric == Metric::dtlb_misses) return true;
    const double target = MetricScore{metric, {}}.target();
    return !is_scored(metric) ||
           reading.standard_error < target * std::max(reading.value, fewest_misses);
  });
}

Json scorecard_json(const Scorecard& card, const Assessment& all) {
  const std::string& model = all.run->machines.at(0).name;
  const Provenance& provenance = all.run->provenance;
  Json json{
      {"findings", findings_on(card, model)},
      {"model", model},
      {"measured_on", provenance.measured_on.value_or(Machine{}).cpu_model},
      {"started", provenance.started},
      {"scenarios", all.scenarios.size()},
      {"passes",
       card.standing == Standing::not_judged ? Json() : Json(card.standing == Standing::passed)},
      {"metrics", Json::array()},
      {"not_judged", card.not_judged},
      {"notes", notes_on(card, all)}};
  for (const MetricScore& score : card.scores) {
    json["metrics"].push_back(metric_json(score, card, all));
    for (const Cell& cell : score.cells)
      json["cells"][name_of(score.metric)].push_back(cell_json(cell, all));
  }
  return json;
}

std::string scorecard_table(const Json& card) {
  TextTable table;
  std::string worst_cases;
  for (const Json& row : card.at("metrics")) {
    const std::string metric = row.at("metric");
    table.next_row();
    table.put("metric", metric);
    table.put("source", row.at("source"));
    table.put_number("cells", row.at("cells").dump() + " (" + row.at("large_cells").dump() + ")");
    table.put_number("median", percent(row.at("median_error")));
    table.put_number("worst", percent(row.at("worst_error")));
    table.put_number("close", percent(row.at("share_close")));
    table.put_number("spread", percent(row.at("spread")));
    for (const char* verdict : {"agrees", "differs", "inconclusive"})
      table.put_number(verdict, row.at(verdict).dump());
    table.put("target", row.at("target"));
    if (row.contains("plain_lru")) {
      table.put_number("LRU median", percent(row["plain_lru"].at("median_error")));
      table.put_number("LRU close", percent(row["plain_lru"].at("share_close")));
    }
    if (!row.contains("worst")) continue;
    const Json& worst = row["worst"];
    worst_cases +=
        fmt::format("  {}: {}\n      predicted {:.2f}, measured {:.2f}; {}\n", metric,
                    worst.at("scenario").get<std::string>(), worst.at("predicted").get<double>(),
                    worst.at("measured").get<double>(), worst.at("culprit").get<std::string>());
  }
  std::string text = fmt::format(
      "{}\n{} scenarios, measured on {}.\n\n{}\n"
      "median, worst  error, over the cells in brackets: those with {} misses an operation or "
      "more\n"
      "close          cells within {:.0f}% or {} misses\n"
      "spread         the measurement's own standard error, at the median\n"
      "target         a median of {:.0f}% and {:.0f}% close; for ns, a median of {:.0f}%\n"
      "LRU            the same geometry with no policies, prefetchers or walks\n\nWorst cases\n{}",
      fmt::join(card.at("findings").get<Texts>(), "\n"), card.at("scenarios").dump(),
      card.at("measured_on").get<std::string>(), table.text(), fewest_misses, 100 * close_share,
      close_misses, 100 * miss_target, 100 * close_cells, 100 * time_target, worst_cases);
  for (const Json& note : card.at("notes")) text += "note: " + note.get<std::string>() + '\n';
  return text;
}

}  // namespace heapline
