#include "cli/command.hpp"
#include "report/heap_census.hpp"
#include "workload/dump/hprof_reader.hpp"

namespace heapline::commands::heap {

struct Options {
  std::filesystem::path dump;
  std::string layout = "compressed", alignment = "8", top = "10";
};

void add_flags(CLI::App& command, Options& options) {
  command
      .add_option("DUMP", options.dump, "From `jcmd PID GC.heap_dump`, plain or gzip; - is stdin")
      ->required();
  command.add_option("--layout", options.layout, "The one that the others are compared with")
      ->capture_default_str();
  command.add_option("--alignment", options.alignment, "In bytes")
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--top", options.top, "Classes in each table; JSON and CSV have them all")
      ->type_name("N")
      ->capture_default_str();
}

Exit act(const Options& options, const Output& output) {
  const ParameterSpec& layouts = common_parameter("layout");
  const ParameterSpec top_spec{.name = "top", .summary = "", .most = 1'000'000};
  const auto top = std::get<std::uint64_t>(top_spec.read(options.top, {"--top"}));
  census::Census census{
      Bytes{std::get<std::uint64_t>(
          common_parameter("alignment").read(options.alignment, {"--alignment"}))},
      index_of_word(options.layout, layouts.choices, "layout", {"--layout"})};
  add_up(census, tally_hprof(options.dump));
  const Json json = json_of(census);
  output.print(text_of(census, top, output), json, json["classes"]);
  return Exit::done;
}

const Command command("heap", "Show a heap dump's footprint under each layout",
                      formats_with_markdown, add_flags, act);

}  // namespace heapline::commands::heap
