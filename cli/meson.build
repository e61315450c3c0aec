# CLI11 is slow to compile, so it is compiled once, and not optimised.
cli = static_library(
  'cli',
  run_command(sources_here, check: true).stdout().split(),
  dependencies: [calibration, cli11],
  override_options: ['unity=on', 'optimization=0'],
)
