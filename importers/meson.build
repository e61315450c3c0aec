importers_deps = [record]
importers = declare_dependency(
  link_with: static_library(
    'importers',
    files(
      'blob_trace.cpp',
      'counter_report.cpp',
      'event_metrics.cpp',
      'event_name.cpp',
      'google_benchmark.cpp',
      'imported_run.cpp',
      'jmh.cpp',
      'pcm.cpp',
      'perf_csv.cpp',
      'perf_json.cpp',
      'perf_runs.cpp',
      'perf_text.cpp',
      'report_builder.cpp',
      'report_text.cpp',
    ),
    dependencies: importers_deps,
    override_options: lightly_optimised,
  ),
  dependencies: importers_deps,
)
