#include "driver/run_plan.hpp"

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "hwmodel/machine_json.hpp"
#include "record/codec.hpp"

namespace heapline {
namespace {

std::string digest_of(std::string_view bytes) {
  return fmt::format("{:016x}", XXH64(bytes.data(), bytes.size(), 0));
}

// By size and time, since a heap dump can take long to read.
Json stamps_of_input_files(const Run& run) {
  std::set<std::string> files;
  if (run.scenarios.empty()) return {};
  for (const ParameterSpec& spec : run.scenarios.front().scenario.kernel->parameters) {
    if (spec.kind != ParameterSpec::Kind::path) continue;
    for (const ScenarioRecord& record : run.scenarios) {
      if (const ParameterValue* file = record.scenario.parameters.find(spec.name))
        files.insert(to_text(*file));
    }
  }
  Json stamps;
  for (const std::string& file : files) {
    std::error_code ignored;
    stamps.push_back({std::filesystem::file_size(file, ignored),
                      std::filesystem::last_write_time(file, ignored).time_since_epoch().count()});
  }
  return stamps;
}

}  // namespace

std::string digest_of_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string digests;
  std::string block(std::size_t{1} << 16, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0)
    digests += digest_of(std::string_view(block).substr(0, file.gcount()));
  return digest_of(digests);
}

std::string sweep_id_of(const Run& unsharded) {
  std::string digests;
  for (const ScenarioRecord& record : unsharded.scenarios)
    digests += digest_of(identity_of(record.scenario));
  return digest_of(digests);
}

std::string run_id_of(const Run& planned, const Stages& stages) {
  const Provenance& provenance = planned.provenance;
  Json facts{provenance.sweep_id,
             provenance.shard.value_or(Shard{}).text(),
             provenance.manifest_text,
             provenance.arms,
             planned.scenarios.empty() || planned.scenarios.front().explanation.has_value(),
             provenance.sources,
             provenance.requires_agreement,
             provenance.baseline.key,
             provenance.baseline.value,
             provenance.baseline.others,
             provenance.budget.value_or(0),
             stamps_of_input_files(planned),
             digest_of_file("/proc/self/exe")};
  for (const Stage& stage : stages) facts.push_back(stage.activity);
  for (const Machine& machine : planned.machines) facts.push_back(likeness_of(machine));
  if (provenance.measured_on) facts.push_back(likeness_of(*provenance.measured_on));
  for (const LoadedPlugin& plugin : provenance.plugins) facts.push_back(plugin.digest);
  return digest_of(json_line(facts));
}

}  // namespace heapline
