cli_sources = files('command.cpp', 'main.cpp', 'runs.cpp', 'type_text.cpp')
foreach name : run_command(sources_in, meson.current_source_dir() / 'commands', check: true).stdout().split()
  cli_sources += files('commands' / name)
endforeach

# CLI11 is slow to compile, so it is compiled once, and not optimised.
cli = static_library(
  'cli',
  cli_sources,
  dependencies: [calibration, cli11],
  override_options: ['unity=on', 'optimization=0'],
)
