sim_test = executable(
  'sim_test',
  files('automatic_run_test.cpp', 'engine_test.cpp', 'mechanisms_test.cpp', 'prediction_test.cpp'),
  dependencies: [sim, test_deps],
  override_options: lightly_optimised,
)
test('sim', sim_test, env: test_env, suite: 'unit', timeout: 300)
if get_option('b_sanitize') == 'thread'
  test('second thread', sim_test, args: '--gtest_filter=SecondThread.*', env: test_env, suite: 'threaded', timeout: 100)
endif
