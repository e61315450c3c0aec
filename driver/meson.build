plugin_header = configure_file(
  input: 'plugin.hpp.in',
  output: 'plugin.hpp',
  configuration: {'VERSION': meson.project_version()},
)

driver_deps = [importers, report, xxhash]
driver_files = run_command(sources_here, check: true).stdout().split()
driver = declare_dependency(
  link_with: static_library('driver', driver_files, dependencies: driver_deps, override_options: lightly_optimised),
  dependencies: driver_deps,
)
