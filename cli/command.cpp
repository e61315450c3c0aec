#include "cli/command.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "driver/run_plan.hpp"
#include "report/text_table.hpp"

namespace heapline {
namespace {

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

}  // namespace

void Output::write(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

std::string Output::csv(const Json& rows) { return csv_of_rows(rows); }

std::map<std::string_view, const Command*>& Command::all() {
  static std::map<std::string_view, const Command*> commands;
  return commands;
}

Exit execute_command_line(int argc, char** argv) {
  CLI::App app("What a GC barrier or an object layout costs in cache and TLB misses", "heapline");
  app.set_version_flag("--version", "heapline " HEAPLINE_VERSION);
  app.require_subcommand(1);
  Output output;
  Texts plugins;
  Words names;
  Exit exit = Exit::done;
  for (const auto& [name, command] : Command::all()) {
    names.push_back(name);
    const Words& formats = command->formats;
    CLI::App& own = *app.add_subcommand(command->name, command->summary);
    own.callback([&, &formats = formats, act = command->declare(own)] {
      std::ranges::for_each(plugins, load_plugin);
      output.format = formats[index_of_word(output.format, formats, "format", {"--format"})];
      output.is_markdown = output.format == "markdown";
      output.width = terminal_width();
      exit = act(output);
    });
    own.add_option("--format", output.format, fmt::to_string(fmt::join(formats, ", ")))
        ->capture_default_str();
    if (is_among("markdown", formats))
      own.add_flag("--details", output.details, "Show every table, and the rows that are zero");
    add_list_flag(own, "--plugin", "FILE", plugins, "Load a shared object's barriers and kernels");
  }
  if (argc > 1 && argv[1][0] != '-') index_of_word(argv[1], names, "command", {"usage"});
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (argc == 1) std::fputs(app.help().c_str(), stderr);
    return app.exit(error) == 0 ? Exit::done : Exit::bad_input;
  }
  return exit;
}

void add_cpu_flag(CLI::App& command, std::optional<CpuNumber>& cpu) {
  command.add_option_function<std::uint32_t>(
      "--cpu", [&cpu](std::uint32_t number) { cpu = CpuNumber{number}; },
      "The CPU to use; default: the first of the fastest kind");
}

CLI::Option* add_path_flag(CLI::App& command, const char* name, const char* type,
                           std::optional<std::filesystem::path>& path, const char* summary) {
  return command
      .add_option_function<std::string>(
          name, [&path](const std::string& text) { path = text; }, summary)
      ->type_name(type);
}

CLI::Option* add_list_flag(CLI::App& command, const char* name, const char* type, Texts& values,
                           const std::string& summary) {
  return command.add_option(name, values, summary)->type_name(type)->allow_extra_args(false);
}

}  // namespace heapline
