calibration_deps = [driver, eigen]
calibration = declare_dependency(
  link_with: static_library(
    'calibration',
    files(
      'loops.cpp',
      'model_fit.cpp',
      'published_score.cpp',
      'published_tables.cpp',
      'scorecard.cpp',
      'scorecard_report.cpp',
      'speed_fit.cpp',
      'suite.cpp',
      'validation.cpp',
    ),
    dependencies: calibration_deps,
    override_options: lightly_optimised,
  ),
  dependencies: calibration_deps,
)
