test(
  'support',
  executable(
    'support_test',
    'compressed_input_test.cpp',
    'support_test.cpp',
    dependencies: [support, test_deps],
    override_options: lightly_optimised,
  ),
  suite: 'unit',
)
