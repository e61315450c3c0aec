test(
  'workload',
  executable(
    'workload_test',
    files('barrier_accesses_test.cpp', 'collector_test.cpp', 'kernels_test.cpp', 'layout_test.cpp', 'methods_test.cpp', 'relocation_test.cpp', 'scenario_test.cpp', 'verification_test.cpp'),
    cpp_args: '-DRECORDED_LAYOUTS="@0@"'.format(meson.current_source_dir() / 'jdk25-layouts.csv'),
    link_with: graph_kernel,
    dependencies: [sim, test_deps],
    override_options: lightly_optimised,
  ),
  env: test_env,
  suite: 'unit',
  timeout: 300,
)

test(
  'code heap',
  executable(
    'code_heap_test',
    'code_heap_test.cpp',
    cpp_args: '-DRECORDED_CODE_HEAPS="@0@"'.format(meson.current_source_dir() / 'codeheap'),
    dependencies: [workload, test_deps],
    override_options: ['optimization=1'],  # its plain model is slow
  ),
  env: test_env,
  suite: 'unit',
  timeout: 300,
)

test(
  'limits of heaps and threads',
  python,
  args: [files('limits_test.py'), heapline, plain_machine],
  suite: 'unit',
  timeout: 300,
)
