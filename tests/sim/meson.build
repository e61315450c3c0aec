test(
  'sim',
  executable(
    'sim_test',
    files(
      'automatic_run_test.cpp',
      'engine_test.cpp',
      'mechanisms_test.cpp',
      'prediction_test.cpp',
    ),
    dependencies: [sim, test_deps],
    override_options: lightly_optimised,
  ),
  env: test_env,
  suite: 'unit',
  timeout: 300,
)
