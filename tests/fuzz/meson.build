if not get_option('fuzz')
  subdir_done()
endif

# Each target instruments just the code that it is meant to reach.
fuzzed_sources = {
  'counter_reports': [],
  'dumps': [dump_sources, files('../../workload/heap/layout.cpp')],
  'sizes': [],
  'traces': files('../../sim/trace/trace_parser.cpp'),
}

fuzz_flags = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
fuzz_settings = {
  'cpp_args': [fuzz_flags, '-D_GLIBCXX_ASSERTIONS', '-gline-tables-only'],
  'include_directories': root,
  'dependencies': [support_deps, pfm],
  'override_options': ['unity=on', 'unity_size=100', 'optimization=1', 'werror=false'],
  'build_by_default': false,
}
fuzzed_support = static_library('fuzzed_support', support_sources, kwargs: fuzz_settings)
fuzzed_readers = []
foreach folder, names : {'report': report_files, 'importers': importers_files, 'analysis': analysis_files, 'record': record_files}
  sources = []
  foreach name : names
    sources += files('../..' / folder / name)
  endforeach
  fuzzed_readers += static_library('fuzzed_' + folder, sources, kwargs: fuzz_settings + {'dependencies': record_deps})
endforeach
foreach name, sources : fuzzed_sources
  is_above_the_arms = name == 'counter_reports'
  executable(
    'fuzz_' + name,
    'fuzz_' + name + '.cpp',
    sources,
    link_with: [is_above_the_arms ? fuzzed_readers : [], fuzzed_support],
    link_args: fuzz_flags,
    kwargs: fuzz_settings,
  )
endforeach
