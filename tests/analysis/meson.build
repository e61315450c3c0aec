test(
  'analysis',
  executable(
    'analysis_test',
    files('analysis_test.cpp', 'paired_test.cpp'),
    dependencies: [report, test_deps],
    override_options: lightly_optimised,
  ),
  env: test_env,
  suite: 'unit',
  timeout: 300,
)

foreach name : ['answer', 'fairness', 'gates']
  test(name, python, args: [files(name + '_test.py'), heapline, meson.project_source_root()], suite: 'unit', timeout: 300)
endforeach
