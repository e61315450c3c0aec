record_deps = [json, native, sim]
record = declare_dependency(
  link_with: static_library(
    'record',
    files(
      'arm_output.cpp',
      'codec.cpp',
      'journal.cpp',
      'merge.cpp',
      'result_folder.cpp',
      'run.cpp',
      'stored_run.cpp',
    ),
    dependencies: record_deps,
    override_options: lightly_optimised,
  ),
  dependencies: record_deps,
)
