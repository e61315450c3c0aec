support_deps = [archive, boost, csv, fmt, json, toml, dependency('zlib')]
support_sources = files(
  'compressed_input.cpp',
  'csv.cpp',
  'errors.cpp',
  'interval.cpp',
  'json_input.cpp',
  'nesting.cpp',
  'spelling.cpp',
  'text.cpp',
  'toml_table.cpp',
  'units.cpp',
)
support = declare_dependency(
  link_with: static_library(
    'support',
    support_sources,
    include_directories: root,
    dependencies: support_deps,
  ),
  include_directories: root,
  dependencies: support_deps,
)
