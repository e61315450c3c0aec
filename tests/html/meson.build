test(
  'html report',
  python,
  args: [files('report_test.py'), heapline, meson.project_source_root()],
  env: {'PYTHONDONTWRITEBYTECODE': '1'},
  suite: 'unit',
  timeout: 300,
)
