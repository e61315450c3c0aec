test(
  'html report',
  python,
  args: [files('report_test.py'), heapline, files('../stored/format-1.json')],
  env: {'PYTHONDONTWRITEBYTECODE': '1'},
  suite: 'unit',
  timeout: 300,
)
