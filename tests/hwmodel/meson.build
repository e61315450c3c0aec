test(
  'hwmodel',
  executable(
    'hwmodel_test',
    files('host_test.cpp', 'load_machine_test.cpp', 'profiles_test.cpp'),
    dependencies: [hwmodel, test_deps],
    override_options: lightly_optimised,
  ),
  suite: 'unit',
)

if get_option('samples') != ''
  test(
    'hwloc samples',
    executable('hwloc_samples_test', 'samples_test.cpp', dependencies: [hwmodel, test_deps], override_options: lightly_optimised),
    # A relative folder is taken from the source root.
    env: {'TOPOLOGY_SAMPLES': meson.project_source_root() / get_option('samples') / 'hwloc'},
    suite: 'samples',
  )
endif
