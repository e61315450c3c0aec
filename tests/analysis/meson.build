test(
  'analysis',
  executable(
    'analysis_test',
    files('analysis_test.cpp'),
    dependencies: [calibration, test_deps],
    override_options: lightly_optimised,
  ),
  env: test_env,
  suite: ['unit', 'sanitized'],
  timeout: 300,
)
