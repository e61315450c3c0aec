counters_deps = [hwmodel, pfm, threads]
counters = declare_dependency(
  link_with: static_library(
    'counters',
    run_command(sources_here, check: true).stdout().split(),
    dependencies: counters_deps,
  ),
  dependencies: counters_deps,
)
