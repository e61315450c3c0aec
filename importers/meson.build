importers_deps = [record]
importers_files = run_command(sources_here, check: true).stdout().split()
importers = declare_dependency(
  link_with: static_library('importers', importers_files, dependencies: importers_deps, override_options: lightly_optimised),
  dependencies: importers_deps,
)
