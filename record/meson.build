record_deps = [json, native, sim]
record_files = run_command(sources_here, check: true).stdout().split()
record = declare_dependency(
  link_with: static_library('record', record_files, dependencies: record_deps, override_options: lightly_optimised),
  dependencies: record_deps,
)
