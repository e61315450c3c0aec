#include <fmt/core.h>

#include "cli/runs.hpp"
#include "record/result_folder.hpp"
#include "report/outputs.hpp"
#include "support/text.hpp"

namespace heapline::commands::compare {

struct Options {
  std::filesystem::path a, b;
  std::optional<std::string> threshold;
  bool only_increases = false;
  Texts where, renamed, ignored, metrics, arms{"sim", "native"};
  ImportFlags import;
};

void add_flags(CLI::App& command, Options& options) {
  command.add_option("A", options.a, "A run's folder, its results.json, or a counter report")
      ->required();
  command.add_option("B", options.b, "The same; changes are from A to B")->required();
  command
      .add_option("--threshold", options.threshold,
                  "Exit with 1 if a metric differs by more than this")
      ->type_name("PERCENT");
  command.add_flag("--only-increases", options.only_increases, "A lower figure in B does not fail")
      ->needs("--threshold");
  add_list_flag(command, "--metric", "M1,M2", options.metrics, "Compare only these")
      ->delimiter(',');
  add_list_flag(command, "--arms", "A1,A2", options.arms,
                "sim for predictions, native for measurements, or both (default)")
      ->delimiter(',');
  add_list_flag(command, "--where", "KEY=VALUE", options.where,
                "Take only the scenarios and runs that have this value");
  add_list_flag(command, "--ignore", "KEY", options.ignored,
                "Match entries that differ in this key, or in their machine")
      ->delimiter(',');
  add_list_flag(command, "--rename", "THEIRS=OURS", options.renamed,
                "A report's parameter, and the key that it stands for");
  options.import.add_to(command);
}

NamedValues assignments_in(const Texts& texts, const char* flag) {
  NamedValues assignments;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
      throw InputError({flag}, fmt::format("{} has no '='", excerpt(text)),
                       "write it like size=1024");
    assignments.emplace_back(text.substr(0, equals), text.substr(equals + 1));
  }
  return assignments;
}

ComparisonRules rules_from(const Options& options) {
  ComparisonRules rules{{assignments_in(options.renamed, "--rename"),
                         assignments_in(options.where, "--where"), options.ignored}};
  for (const std::string& name : options.metrics) {
    const std::size_t part = name.rfind('.') + 1;
    const std::size_t metric =
        index_of_word(name.substr(part), metric_names(), "metric", {"--metric"});
    rules.metrics.push_back(name.substr(0, part) + std::string(metric_names()[metric]));
  }
  rules.takes_predicted = rules.takes_measured = false;
  for (const std::string& arm : options.arms)
    (index_of_word(arm, {"sim", "native"}, "arm", {"--arms"}) == 0 ? rules.takes_predicted
                                                                   : rules.takes_measured) = true;
  rules.is_gate = options.threshold.has_value();
  rules.only_increases = options.only_increases;
  if (options.threshold)
    rules.tolerance = number_in_flag(*options.threshold, "--threshold", "5 or 2.5%") / 100;
  return rules;
}

Side side_in(const std::filesystem::path& path, const Options& options) {
  std::error_code ignored;
  const std::filesystem::path file =
      is_directory(path, ignored) ? path / ResultFolder::file_name : path;
  if (file != path && !exists(file, ignored)) {
    throw InputError(
        {path}, "holds no finished run",
        "name a folder with a results.json; if its run was interrupted, start that again");
  }
  return {file == "-" ? "standard input" : file.string(),
          assess(reports::run_in_file(file, options.import.checked()))};
}

Exit act(const Options& options, const Output& output) {
  const ComparisonRules rules = rules_from(options);
  const Side a = side_in(options.a, options);
  const RunComparison comparison = compare_runs(a, side_in(options.b, options), rules);
  output.print([&] { return comparison_text(comparison, output); },
               [&] { return comparison_json(comparison); },
               [&] { return comparison_rows(comparison); });
  std::ranges::for_each(comparison.notes, tell);
  for (const std::string& failure : comparison.failures) tell("FAILED " + failure);
  return exit_for(comparison.standing.value_or(Standing::passed));
}

const Command command("compare", "Set two stored runs, or a run and a counter report, side by side",
                      formats_with_markdown, add_flags, act);

}  // namespace heapline::commands::compare
