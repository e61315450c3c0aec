analysis_deps = [record]
analysis_files = run_command(sources_here, check: true).stdout().split()
analysis = declare_dependency(
  link_with: static_library('analysis', analysis_files, dependencies: analysis_deps, override_options: lightly_optimised),
  dependencies: analysis_deps,
)
