# What `meson install` gives beside the program and the library.
top = meson.project_source_root()
data = get_option('datadir') / 'heapline'

# What plugins build on, and what driver/run_scenarios.hpp needs beside that.
headers = run_command(
  'sh', '-c', 'cd "$0" && find support hwmodel workload -name "*.hpp"', top,
  check: true,
).stdout().split()
headers += [
  'analysis/assessment.hpp',
  'analysis/figures.hpp',
  'analysis/labels.hpp',
  'analysis/verdict.hpp',
  'driver/arms.hpp',
  'driver/pipeline.hpp',
  'driver/progress.hpp',
  'driver/run_scenarios.hpp',
  'driver/workers.hpp',
  'record/observation.hpp',
  'record/run.hpp',
  'sim/explain/explanation.hpp',
  'sim/prediction.hpp',
  'sim/swings.hpp',
]
foreach header : headers
  install_headers(top / header, subdir: 'heapline' / import('fs').parent(header))
endforeach
install_headers(plugin_header, subdir: 'heapline/driver')

install_subdir(top / 'docs', install_dir: get_option('datadir') / 'doc/heapline')
install_data(top / 'README.md', top / 'LICENSE', install_dir: get_option('datadir') / 'doc/heapline')
install_subdir(top / 'examples', install_dir: data)
install_subdir(top / 'experiments', install_dir: data, exclude_files: 'meson.build')
install_subdir(top / 'hwmodel/profiles', install_dir: data, exclude_files: 'meson.build')

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'heapline',
  description: 'For plugins, which heapline loads',
  subdirs: 'heapline',
  requires: fmt,
  variables: ['examples=${prefix}' / data / 'examples', 'experiments=${prefix}' / data / 'experiments'],
)
pkgconfig.generate(
  name: 'heapline-embed',
  description: 'For programs that link the heapline library',
  subdirs: 'heapline',
  libraries: ['-L${libdir}', '-lheapline', '-lasmjit', csv, pfm, threads],
  requires: [archive, fmt, google_benchmark, hwloc, json, toml, 'zlib'],
)
