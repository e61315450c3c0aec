test(
  'calibration and scorecards',
  executable('validation_test', 'validation_test.cpp', dependencies: [calibration, test_deps], override_options: lightly_optimised),
  suite: 'unit',
  timeout: 300,
)
test(
  'validate command',
  python,
  args: [files('validate_test.py'), heapline, plain_machine],
  suite: 'unit',
  timeout: 300,
)
test('published tables', heapline, args: ['validate', '--published'], suite: 'published', timeout: 900, verbose: true)

calibrated = meson.current_build_dir() / 'calibrated.toml'
test(
  'calibrate',
  heapline,
  args: ['calibrate', '--force', '--out', calibrated],
  suite: ['hardware', 'validation'],
  is_parallel: false,
  priority: -1,
  timeout: 600,
)
test(
  'validate',
  heapline,
  args: ['validate', '--machine', calibrated, '--force', '--out', meson.current_build_dir() / 'measured'],
  suite: ['hardware', 'validation'],
  is_parallel: false,
  priority: -2,
  timeout: 3600,
  verbose: true,
)
