calibration_deps = [driver, eigen]
calibration_files = run_command(sources_here, check: true).stdout().split()
calibration = declare_dependency(
  link_with: static_library('calibration', calibration_files, dependencies: calibration_deps, override_options: lightly_optimised),
  dependencies: calibration_deps,
)
