dumps = custom_target(
  'dumps',
  input: 'hprof.py',
  output: ['graph.hprof', 'far.hprof'],
  command: [python, '@INPUT@', '@OUTDIR@'],
)

test(
  'heap-dump kernel',
  executable(
    'traversal_test',
    'traversal_test.cpp',
    cpp_args: '-DDUMPS="@0@"'.format(meson.current_build_dir()),
    dependencies: [native, sim, test_deps],
    override_options: lightly_optimised,
  ),
  depends: dumps,
  suite: 'unit',
  timeout: 300,
)

test(
  'heap command',
  python,
  args: ['-B', files('heap_test.py'), heapline, plain_machine, files('../../experiments/heap-dump.toml')],
  suite: 'unit',
  timeout: 300,
)

jshell = find_program('jshell', required: false)
if jshell.found()
  test(
    'dumps of real programs',
    python,
    args: [files('real_dumps_test.py'), heapline, plain_machine, jshell.full_path()],
    suite: 'unit',
    timeout: 600,
  )
endif
