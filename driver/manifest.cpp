#include "driver/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <set>

#include "support/toml_table.hpp"
#include "workload/kernels/registry.hpp"

namespace heapline {
namespace {

constexpr Bytes longest_manifest = 1_MiB;
constexpr std::uint64_t most_operations = 1'000'000'000'000;

constexpr const char* name_machines = "name one or more models with --machine M1,M2";

// The numbers that stand beside `kernel`.
const std::vector<ParameterSpec> run_settings{
    {.name = "seed", .summary = ""},
    {.name = "warmup", .summary = "", .most = most_operations},
    {.name = "operations", .summary = "", .least = 1, .most = most_operations}};

Words names_of(const std::vector<ParameterSpec>& specs) {
  Words names;
  for (const ParameterSpec& spec : specs) names.push_back(spec.name);
  return names;
}

void apply_setting(Scenario& scenario, std::string_view name, const ParameterValue& value) {
  const auto number = std::get<std::uint64_t>(value);
  if (name == "seed") scenario.seed = number;
  if (name == "warmup") scenario.warmup = number;
  if (name == "operations") scenario.operations = number;
}

const toml::node& required(const toml::table& table, std::string_view key, const Location& where,
                           std::string_view example) {
  if (const toml::node* node = find_key(table, key)) return *node;
  throw InputError(where, fmt::format("{} is missing", key),
                   fmt::format("add {} = {}", key, example));
}

ParameterValue read_value(const ParameterSpec& spec, const toml::node& node) {
  if (spec.kind == ParameterSpec::Kind::path) {
    const std::string path = to_text(spec.read(as_text(node, spec.name), locate(node)));
    return (std::filesystem::path(locate(node).file).parent_path() / path).string();
  }
  const bool is_text = node.is_string() || spec.kind == ParameterSpec::Kind::choice;
  return spec.read(is_text ? as_text(node, spec.name) : std::to_string(as_count(node, spec.name)),
                   locate(node));
}

void drop_repeats(std::vector<ParameterValue>& values) {
  std::set<ParameterValue> seen;
  std::erase_if(values, [&](const ParameterValue& value) { return !seen.insert(value).second; });
}

std::vector<Axis> read_axes(const toml::table& table, const KernelKind& kernel) {
  const std::vector<ParameterSpec> specs = parameters_of(kernel);
  check_keys(table, names_of(specs));
  std::vector<Axis> axes;
  for (const ParameterSpec& spec : specs) {
    const toml::node* node = find_key(table, spec.name);
    if (node == nullptr) continue;
    Axis& axis = axes.emplace_back(Axis{std::string(spec.name), {}, locate(*node)});
    if (const toml::array* list = node->as_array()) {
      for (const toml::node& element : *list) axis.values.push_back(read_value(spec, element));
    } else {
      axis.values.push_back(read_value(spec, *node));
    }
    if (axis.values.empty()) {
      throw InputError(axis.location, axis.key + " is an empty list",
                       "give it a value, or leave it out");
    }
    drop_repeats(axis.values);
  }
  std::ranges::stable_sort(axes, {}, [](const Axis& axis) { return axis.location.line; });
  return axes;
}

std::vector<Axis> read_baseline(const toml::node& node, const KernelKind& kernel) {
  std::vector<Axis> axes;
  if (node.is_table()) axes = read_axes(*node.as_table(), kernel);
  if (axes.empty() ||
      std::ranges::any_of(axes, [](const Axis& axis) { return axis.values.size() > 1; })) {
    throw InputError(locate(node), "baseline must give one value for each of some keys",
                     R"(write it like baseline = { barrier = "g1", layout = "compressed" })");
  }
  return axes;
}

void read_bounds(Bound& bound, const toml::node& node) {
  const toml::array* bounds = node.as_array();
  if (bounds != nullptr && bounds->size() == 2) {
    bound.low = as_number((*bounds)[0], "between");
    bound.high = as_number((*bounds)[1], "between");
    if (bound.low <= bound.high) return;
  }
  throw InputError(locate(node), "between must be two numbers, the lower first",
                   "write it like [0.4, 0.7], with decimal points");
}

std::size_t read_choice(const toml::node& node, const Words& words, std::string_view kind) {
  return index_of_word(as_text(node, kind), words, kind, locate(node));
}

ManifestBound read_expectation(const toml::table& table, const Manifest& manifest) {
  check_keys(table,
             {"where", "metric", "minus_baseline", "between", "of", "machine", "first_calls"});
  ManifestBound bound;
  bound.location = locate(table);
  if (const toml::node* where = find_key(table, "where")) {
    for (Axis& axis : read_axes(as_table(*where, "where"), *manifest.base.kernel))
      bound.where[axis.key] = std::move(axis.values);
  }
  bound.metric = static_cast<Metric>(read_choice(
      required(table, "metric", bound.location, "\"l1d_misses\""), metric_names(), "metric"));
  read_bounds(bound, required(table, "between", bound.location, "[0.4, 0.7]"));
  const auto is_set = [&](std::string_view key) {
    const toml::node* flag = find_key(table, key);
    return flag != nullptr && as_flag(*flag, key);
  };
  bound.minus_baseline = is_set("minus_baseline");
  bound.of_first_calls = is_set("first_calls");
  if (const toml::node* arm = find_key(table, "of"))
    bound.of_measured = read_choice(*arm, {"predicted", "measured"}, "arm") == 1;
  if (const toml::node* machine = find_key(table, "machine")) {
    bound.machine = manifest.path.parent_path() / as_text(*machine, "machine");
    if (std::error_code error; !std::filesystem::exists(*bound.machine, error)) {
      throw InputError(locate(*machine), "there is no file " + bound.machine->string(),
                       "give the machine file's path from the manifest's folder");
    }
  }
  return bound;
}

void refuse_misplaced(const toml::table& table, const Words& keys, std::string_view remedy) {
  for (const auto& [key, node] : table) {
    if (is_among(key.str(), keys))
      throw InputError(locate(node), fmt::format("{} is in the wrong place", key.str()), remedy);
  }
}

}  // namespace

Manifest read_manifest(const std::filesystem::path& path) {
  Manifest manifest{path, read_text_file(path, longest_manifest), {}, {}, {}, {}};
  const toml::table top = parse_toml(manifest.text, path);
  const Words top_keys{"kernel", "seed", "warmup", "operations", "baseline", "sweep", "expect"};
  const toml::node* sweep = find_key(top, "sweep");
  Words kernel_names;
  for (const KernelKind* kernel : kernel_kinds()) {
    kernel_names.push_back(kernel->name);
    refuse_misplaced(top, names_of(parameters_of(*kernel)), "put it under [sweep]");
  }
  refuse_misplaced(top, {"machine", "machines"}, name_machines);
  refuse_misplaced(top, {"plugin", "plugins"},
                   "a manifest never loads code, so give --plugin FILE");
  if (sweep != nullptr) {
    refuse_misplaced(as_table(*sweep, "sweep"), top_keys, "put it above [sweep]");
    refuse_misplaced(*sweep->as_table(), {"machine", "machines"}, name_machines);
  }
  check_keys(top, top_keys);

  const toml::node& name =
      required(top, "kernel", {path}, "\"read-cache-pressure\", or another from `heapline list`");
  const KernelKind& kernel = *kernel_kinds()[read_choice(name, kernel_names, "kernel")];
  manifest.base = {&kernel, default_parameters(kernel)};
  for (const ParameterSpec& spec : run_settings) {
    if (const toml::node* node = find_key(top, spec.name))
      apply_setting(manifest.base, spec.name, read_value(spec, *node));
  }
  if (sweep != nullptr) manifest.axes = read_axes(*sweep->as_table(), kernel);
  if (const toml::node* baseline = find_key(top, "baseline"))
    manifest.baseline = read_baseline(*baseline, kernel);
  const toml::node* expect = find_key(top, "expect");
  if (expect == nullptr) return manifest;
  if (!expect->is_array_of_tables()) {
    throw InputError(locate(*expect), "expect must be a list of tables",
                     "head each one with [[expect]]");
  }
  for (const toml::node& table : *expect->as_array())
    manifest.expectations.push_back(read_expectation(*table.as_table(), manifest));
  return manifest;
}

bool ManifestBound::matches(const Scenario& scenario, const Baseline& baseline) const {
  if (minus_baseline && baseline.holds_for(scenario)) return false;
  return std::ranges::all_of(where, [&](const auto& condition) {
    const ParameterValue* value = scenario.parameters.find(condition.first);
    return value != nullptr && std::ranges::count(condition.second, *value) > 0;
  });
}

const Axis* Manifest::find_axis(std::string_view key) const {
  const auto found = std::ranges::find(axes, key, &Axis::key);
  return found == axes.end() ? nullptr : &*found;
}

void Manifest::set_baseline(const std::string& settings) {
  const Location where{"--baseline " + settings};
  const std::vector<ParameterSpec> specs = parameters_of(*base.kernel);
  baseline.clear();
  Texts assignments;
  for (const std::string& assignment :
       boost::split(assignments, settings, [](char c) { return c == ','; })) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw InputError(where, "each key needs = and one value",
                       "write it like barrier=g1,layout=compressed");
    }
    const ParameterSpec& spec = specs[index_of_word(boost::trim_copy(assignment.substr(0, equals)),
                                                    names_of(specs), "key", where)];
    if (std::ranges::count(baseline, spec.name, &Axis::key) > 0)
      throw InputError(where, fmt::format("{} is given twice", spec.name), "give it one value");
    baseline.push_back({std::string(spec.name),
                        {spec.read(boost::trim_copy(assignment.substr(equals + 1)), where)},
                        where});
  }
}

void Manifest::set(std::string_view assignment) {
  const Location where{fmt::format("--set {}", assignment)};
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos)
    throw InputError(where, "has no =", "write it like size=16,128");

  std::vector<ParameterSpec> specs = parameters_of(*base.kernel);
  specs.insert(specs.end(), run_settings.begin(), run_settings.end());
  const std::string key = boost::trim_copy(std::string(assignment.substr(0, equals)));
  if (same_word(key, "machine")) throw InputError(where, "machine is no key", name_machines);
  const ParameterSpec& spec = specs[index_of_word(key, names_of(specs), "key", where)];
  const std::string list(assignment.substr(equals + 1));
  if (is_among(spec.name, names_of(run_settings))) {
    apply_setting(base, spec.name, spec.read(boost::trim_copy(list), where));
    return;
  }
  Axis axis{std::string(spec.name), {}, where};
  Texts texts;
  for (const std::string& item : boost::split(texts, list, [](char c) { return c == ','; }))
    axis.values.push_back(spec.read(boost::trim_copy(item), where));
  drop_repeats(axis.values);
  const auto earlier = std::ranges::find(axes, axis.key, &Axis::key);
  (earlier == axes.end() ? axes.emplace_back() : *earlier) = std::move(axis);
}

}  // namespace heapline
