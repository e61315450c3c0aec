plugin_header = configure_file(
  input: 'plugin.hpp.in',
  output: 'plugin.hpp',
  configuration: {'VERSION': meson.project_version()},
)

driver_deps = [importers, report, xxhash]
driver = declare_dependency(
  link_with: static_library(
    'driver',
    files(
      'arms.cpp',
      'digests.cpp',
      'explaining.cpp',
      'kept_run.cpp',
      'manifest.cpp',
      'pipeline.cpp',
      'plugins.cpp',
      'progress.cpp',
      'run_plan.cpp',
      'run_scenarios.cpp',
      'shard.cpp',
      'sweep.cpp',
      'workers.cpp',
    ),
    dependencies: driver_deps,
    override_options: lightly_optimised,
  ),
  dependencies: driver_deps,
)
