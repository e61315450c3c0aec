project(
  'heapline',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: [
    'cpp_std=c++20',
    'optimization=2',
    'debug=false',
    # Most of the compiler's time goes on library headers, which files compiled together share.
    'unity=on',
    'unity_size=100',
    'warning_level=2',
    'werror=true',
    'libdir=lib',
    'pkgconfig.relocatable=true',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments('-Wshadow', '-Wconversion', '-Wno-sign-conversion', language: 'cpp')
add_project_arguments('-DHEAPLINE_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')
# Or position-independent code could not inline a function of its own library.
add_project_arguments('-fno-semantic-interposition', language: 'cpp')
root = include_directories('.')

archive = dependency('libarchive')
asmjit = dependency('asmjit', method: 'cmake', modules: 'asmjit::asmjit', include_type: 'system')
boost = dependency('boost', include_type: 'system')
cli11 = dependency('CLI11', include_type: 'system')
csv = cpp.find_library('csv', has_headers: 'csv.h')
eigen = dependency('eigen3', include_type: 'system')
fmt = dependency('fmt')
google_benchmark = dependency('benchmark')
hwloc = dependency('hwloc')
json = dependency('nlohmann_json')
pfm = cpp.find_library('pfm', has_headers: 'perfmon/pfmlib.h')
threads = dependency('threads')
toml = dependency('tomlplusplus')
xxhash = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)

# Lists the .cpp files in and below the folder of the meson.build that runs it. scripts/build notices a new one.
sources_here = ['sh', '-c', 'cd "$MESON_SOURCE_ROOT/$MESON_SUBDIR" && find * -name "*.cpp" | LC_ALL=C sort']

# For code that is slow to compile and quick to run.
sanitized = get_option('b_sanitize') != 'none'
lightly_optimised = ['optimization=' + (sanitized or get_option('optimization') == '0' ? '0' : '1')]

# Each folder imports only from those above it here.
subdir('support')
subdir('hwmodel')
subdir('workload')
subdir('sim')
subdir('native')
subdir('record')
subdir('analysis')
subdir('importers')
subdir('report')
subdir('driver')
subdir('calibration')
subdir('cli')

# An installed static library takes in those that it depends on. It can't be a shared one, since
# Debian's asmjit is not position-independent.
library = static_library('heapline', dependencies: calibration, install: true)

# Plugins link to nothing: they find the whole library in the program.
heapline = executable(
  'heapline',
  link_whole: [library, cli],  # of a template in both, the linker keeps the first, more optimised
  dependencies: calibration,
  export_dynamic: true,
  install: true,
)

python = find_program('python3')
subdir('install')

if get_option('tests')
  valgrind = find_program('valgrind', required: false)
  subdir('experiments')
  subdir('benchmarks')
  subdir('tests')
  # These depend on the machine, need root or take long. `meson test --suite NAME` asks for one.
  add_test_setup(
    'default',
    exclude_suites: ['hardware', 'published', 'release', 'slurm'],
    env: {
      'PYTHONPATH': meson.project_source_root() / 'tests',
      'PYTHONDONTWRITEBYTECODE': '1',
      'XDG_CACHE_HOME': meson.project_build_root() / 'cache',  # for the calibrated model
    },
    is_default: true,
  )
endif
