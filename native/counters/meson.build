counters_deps = [hwmodel, pfm, threads]
counters = declare_dependency(
  link_with: static_library(
    'counters',
    run_command(sources_in, meson.current_source_dir(), check: true).stdout().split(),
    dependencies: counters_deps,
  ),
  dependencies: counters_deps,
)
