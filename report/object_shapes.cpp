#include "report/object_shapes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

namespace heapline {
namespace {

// Longer than any picture, for an array whose length varies.
constexpr std::uint64_t endless = 4096;

// Empty for a kernel that has no objects, and for one that would read a file to find its classes.
// The values are checked, since they may come from a file.
std::optional<Scenario> scenario_with_objects(const Scenario& stored) {
  const KernelKind& kernel = *stored.kernel;
  if (kernel.make == nullptr || std::ranges::count(kernel.fixed_keys, "layout") > 0 ||
      stored.parameters.find("file") != nullptr) {
    return std::nullopt;
  }
  Scenario scenario{&kernel, default_parameters(kernel)};
  for (const ParameterSpec& spec : parameters_of(kernel)) {
    if (const ParameterValue* value = stored.parameters.find(spec.name))
      scenario.parameters.set(spec.name, spec.read(to_text(*value), {}));
  }
  return scenario;
}

Json shape_of(const Scenario& scenario) {
  Blueprint blueprint(scenario);
  // For a kernel that declares no class, this is the first.
  blueprint.types.instance({});
  const Type& type = blueprint.types[1];
  const Layout& layout = blueprint.types.layout();
  const auto below = [](Bytes distance) { return -static_cast<std::int64_t>(distance.count()); };
  Json shape{{"alignment", layout.alignment.count()}, {"start", below(layout.prefix())}};
  const auto add_part = [&](const char* name, auto offset, Bytes size) {
    shape["parts"].push_back({{"name", name}, {"offset", offset}, {"bytes", size.count()}});
  };
  if (layout.forwarding_word) add_part("forwarding", below(Layout::forwarding_word_distance), 8_B);
  add_part("mark", 0, 8_B);
  if (layout.header() > 8_B) add_part("class", 8, layout.header() - 8_B);
  if (!type.element) {
    shape["what"] = fmt::format("an object of {} fields", type.fields.size());
    shape["size"] = type.shape.size.count();
    for (std::size_t i = 0; i < type.fields.size(); ++i) {
      add_part(type.fields[i] == FieldKind::reference ? "reference" : "field",
               type.shape.offsets[i].count(), layout.size_of(type.fields[i]));
    }
    return shape;
  }
  const bool sized = scenario.parameters.find("size") != nullptr;
  const std::uint64_t length = sized ? scenario.parameters.count("size") : endless;
  shape["what"] = sized ? fmt::format("an array of length {}", length) : "an array";
  if (sized) shape["size"] = layout.array_size(*type.element, length).count();
  add_part("length", layout.header().count(), 4_B);
  add_part("elements", layout.array_base(*type.element).count(),
           layout.size_of(*type.element) * length);
  return shape;
}

}  // namespace

Json object_shapes(const Run& run) {
  Json shapes = Json::array();
  Json of_scenario = Json::array();
  std::map<std::string, std::size_t> known;
  for (const ScenarioRecord& record : run.scenarios) {
    Json& index = of_scenario.emplace_back();
    if (!record.failures.empty() && !record.heap_bytes) continue;  // it may crash again
    try {
      const std::optional<Scenario> scenario = scenario_with_objects(record.scenario);
      if (!scenario) continue;
      Json shape = shape_of(*scenario);
      const auto [place, is_new] = known.emplace(shape.dump(), shapes.size());
      if (is_new) shapes.push_back(std::move(shape));
      index = place->second;
    } catch (const InputError&) {
      // A plugin's barrier, or a value that this release doesn't know: its shape is unknown.
      index = nullptr;
    }
  }
  return {{"shapes", std::move(shapes)}, {"of_scenario", std::move(of_scenario)}};
}

}  // namespace heapline
