cli = static_library(
  'cli',
  run_command(sources_here, check: true).stdout().split(),
  dependencies: [calibration, cli11],
  override_options: lightly_optimised,
)
