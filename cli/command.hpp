#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <nlohmann/json.hpp>

#include "analysis/assessment.hpp"
#include "driver/progress.hpp"
#include "record/codec.hpp"
#include "report/document.hpp"

// A command is one file in commands/, which defines a Command. Data goes to stdout, and messages to
// stderr.
namespace heapline {

enum class Exit : std::uint8_t { done = 0, failed = 1, bad_input = 2, not_judged = 77 };

constexpr Exit exit_for(Standing standing) {
  if (standing == Standing::passed) return Exit::done;
  return standing == Standing::failed ? Exit::failed : Exit::not_judged;
}

// What --format, --details and --sites ask for.
struct Output : View {
  std::string format = "table";

  [[nodiscard]] bool is_for_people() const { return format == "table" || is_markdown; }
  // Prints one of the three. Each is a value, or a function that makes it.
  void print(const auto& text, const auto& json, const auto& csv_rows) const {
    write(is_for_people()    ? std::string(made(text))
          : format == "json" ? json_text(made(json))
                             : csv(made(csv_rows)));
  }
  static void write(std::string_view text);

 private:
  static std::string csv(const Json& rows);
  static decltype(auto) made(const auto& thing) {
    if constexpr (std::is_invocable_v<decltype(thing)>) {
      return thing();
    } else {
      return thing;
    }
  }
};

inline const Words usual_formats{"table", "json", "csv"};
// These commands also take --details.
inline const Words formats_with_markdown{"table", "json", "csv", "markdown"};

// Defining one adds it to the program, with --format and --plugin.
struct Command {
  using Action = std::function<Exit(const Output&)>;

  template <class Options>
  Command(const char* command_name, const char* what_it_does, Words its_formats,
          void (*add_flags)(CLI::App&, Options&), Exit (*act)(const Options&, const Output&))
      : name(command_name), summary(what_it_does), formats(std::move(its_formats)) {
    declare = [=](CLI::App& app) -> Action {
      const auto options = std::make_shared<Options>();
      add_flags(app, *options);
      return [=](const Output& output) { return act(*options, output); };
    };
    all().emplace(name, this);
  }

  static std::map<std::string_view, const Command*>& all();

  std::string name, summary;
  Words formats;
  std::function<Action(CLI::App&)> declare;
};

Exit execute_command_line(int argc, char** argv);

void add_cpu_flag(CLI::App& command, std::optional<CpuNumber>& cpu);
CLI::Option* add_path_flag(CLI::App& command, const char* name, const char* type,
                           std::optional<std::filesystem::path>& path, const char* summary);
// One that may be given several times, and takes one value each time.
CLI::Option* add_list_flag(CLI::App& command, const char* name, const char* type, Texts& values,
                           const std::string& summary);

}  // namespace heapline
