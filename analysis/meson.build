analysis_deps = [record]
analysis = declare_dependency(
  link_with: static_library(
    'analysis',
    files(
      'assessment.cpp',
      'benchmark_checks.cpp',
      'causes.cpp',
      'costs.cpp',
      'figures.cpp',
      'findings.cpp',
      'gates.cpp',
      'labels.cpp',
      'matching.cpp',
      'run_comparison.cpp',
      'verdict.cpp',
      'wording.cpp',
    ),
    dependencies: analysis_deps,
    override_options: lightly_optimised,
  ),
  dependencies: analysis_deps,
)
