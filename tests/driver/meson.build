test(
  'command line',
  python,
  args: [files('command_line_test.py'), heapline, plain_machine],
  suite: 'unit',
  timeout: 300,
)

test(
  'codeheap command',
  python,
  args: [files('codeheap_test.py'), heapline, meson.project_source_root() / 'tests/workload/codeheap'],
  suite: 'unit',
  timeout: 300,
)

plugin_deps = [fmt, declare_dependency(include_directories: root)]
faulty_plugin = shared_module(
  'faulty',
  'faulty_plugin.cpp',
  dependencies: plugin_deps,
  # ASan makes the entry point refer to itself, and a test renames it.
  link_args: sanitized ? '-Wl,-Bsymbolic-functions' : [],
)
object_logging_plugin = shared_module(
  'object_logging',
  meson.project_source_root() / 'examples/object-logging/object_logging.cpp',
  dependencies: plugin_deps,
)

test(
  'sweeps',
  python,
  args: [files('sweeps_test.py'), heapline, faulty_plugin, object_logging_plugin, meson.project_source_root()],
  suite: 'unit',
  timeout: 600,
)
