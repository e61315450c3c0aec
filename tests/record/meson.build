test(
  'record',
  executable('record_test', 'record_test.cpp', dependencies: [driver, test_deps], override_options: lightly_optimised),
  suite: 'unit',
  timeout: 300,
)
test(
  'stored results',
  python,
  args: [files('stored_test.py'), heapline, meson.project_source_root()],
  suite: 'unit',
  timeout: 300,
)
