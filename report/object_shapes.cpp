#include "report/object_shapes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>

#include "analysis/wording.hpp"

namespace heapline {
namespace {

// Longer than any picture, for an array whose length varies.
constexpr std::uint64_t endless = 4096;
// A stored machine may give any size of line.
constexpr std::int64_t usual_line_bytes = 64, longest_line_bytes = 4096;

// Empty for a kernel that has no objects, and for one that would read a file to find its classes.
// The values are checked, since they may come from a file.
std::optional<Scenario> scenario_with_objects(const Scenario& stored) {
  const KernelKind& kernel = *stored.kernel;
  if (kernel.make == nullptr || std::ranges::count(kernel.fixed_keys, "layout") > 0 ||
      stored.parameters.find("file") != nullptr) {
    return std::nullopt;
  }
  return Scenario{&kernel, checked_parameters(stored, {})};
}

Json shape_of(const Scenario& scenario) {
  Blueprint blueprint(scenario);
  // For a kernel that declares no class, this is the first.
  blueprint.types.instance({});
  const Type& type = blueprint.types[1];
  const Layout& layout = blueprint.types.layout();
  const auto below = [](Bytes distance) { return -static_cast<std::int64_t>(distance.count()); };
  Json shape{{"alignment", layout.alignment.count()}};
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

std::int64_t line_bytes_of(const Run& run, const Scenario& scenario) {
  const auto& l1d = run.machine_of(scenario).l1d;
  const auto bytes = l1d ? static_cast<std::int64_t>(l1d->line.value.count()) : 0;
  return bytes > 0 && bytes <= longest_line_bytes ? bytes : usual_line_bytes;
}

// Where the mark word falls when such objects lie back to back from the start of a line, and
// whether that parts the object's first word from the first that a kernel reads.
void add_places(Json& shape, std::int64_t line) {
  const Json parts = shape.at("parts");
  const auto read = std::ranges::find_if(parts, [](const Json& part) {
    return part.at("name") == "length" || part.at("name") == "reference";
  });
  const auto start = parts.front().at("offset").get<std::int64_t>();
  const auto step = std::gcd(shape.value("size", shape.at("alignment").get<std::int64_t>()), line);
  int splits = 0;
  for (std::int64_t first = 0; first < line; first += step) {
    const std::int64_t mark = first - start;
    const bool is_split =
        read != parts.end() && mark + read->at("offset").get<std::int64_t>() >= line;
    shape["places"].push_back({{"mark", mark}, {"is_split", is_split}});
    splits += is_split ? 1 : 0;
  }
  std::string text =
      fmt::format("This is {}{}.", shape.at("what").get<std::string>(),
                  shape.contains("size") ? ", in " + shape.at("size").dump() + " bytes" : "");
  if (read != parts.end()) {
    text += fmt::format(" In {} of {} the {} word lies on another line than the {}.", splits,
                        wording::counted(shape.at("places").size(), "position"),
                        parts.front().at("name").get<std::string>(),
                        read->at("name") == "length" ? "length" : "first reference");
  }
  shape = {{"text", text}, {"line", line}, {"parts", parts}, {"places", shape.at("places")}};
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
      add_places(shape, line_bytes_of(run, record.scenario));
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
