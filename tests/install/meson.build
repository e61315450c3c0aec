top = meson.project_source_root()

# Here so that it is compiled and linted with the project's warnings.
shared_module('far_field', top / 'examples/far-field/far_field.cpp', dependencies: plugin_deps)

test(
  'install',
  python,
  args: ['-B', files('install_test.py'), meson.project_build_root(), top],
  depends: [heapline, library],
  # A program that links a sanitized library needs the sanitizer's runtime.
  env: sanitized ? {'EMBEDDING_CXX': ' '.join(cpp.cmd_array() + ['-fsanitize=' + get_option('b_sanitize')])} : {},
  suite: 'unit',
  timeout: 600,
)

# These run only when their suite is asked for.
test('release', python, args: ['-B', files('release_test.py'), top], suite: 'release', timeout: 3600)
test('slurm', python, args: [files('slurm_test.py'), heapline, top], suite: 'slurm', timeout: 600)
