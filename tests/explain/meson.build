test(
  'explain',
  executable(
    'explain_test',
    files('benchmark_checks_test.cpp', 'reuse_stack_test.cpp'),
    dependencies: [analysis, test_deps],
    override_options: lightly_optimised,
  ),
  env: test_env,
  suite: 'unit',
  timeout: 300,
)

test(
  'explain command',
  python,
  args: [files('explain_test.py'), heapline, plain_machine],
  suite: 'unit',
  timeout: 300,
)
