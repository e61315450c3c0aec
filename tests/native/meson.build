subdir('counters')

native_test = executable(
  'native_test',
  files('arms_test.cpp', 'comparison_test.cpp', 'probe_test.cpp', 'random_programs_test.cpp'),
  link_with: graph_kernel,
  dependencies: [native, sim, test_deps],
  override_options: lightly_optimised,
)
# These variables are meant for other Google Benchmark programs, and must do nothing here.
foreign_flags = {'BENCHMARK_LIST_TESTS': 'true', 'BENCHMARK_FORMAT': 'none'}
test('benchmark flags', native_test, args: '--gtest_filter=CalibrationLoops.*', env: foreign_flags, suite: 'unit')
test('native', native_test, env: test_env, suite: 'unit', timeout: 300)
if get_option('b_sanitize') == 'thread'
  test('racing threads', native_test, args: '--gtest_filter=*RacingThreads*', env: test_env, suite: 'threaded')
endif

if valgrind.found() and host_machine.cpu_family() == 'x86_64'
  test(
    'cachegrind',
    python,
    args: [files('cachegrind_test.py'), heapline, run_generated_code, plain_machine],
    suite: 'unit',
    timeout: 300,
  )
endif
