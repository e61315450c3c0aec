test(
  'trace command',
  python,
  args: [files('trace_test.py'), heapline],
  suite: 'unit',
  timeout: 300,
)
