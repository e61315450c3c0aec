gtest = [dependency('gtest_main'), dependency('gmock')]
rapidcheck = cpp.find_library('rapidcheck', has_headers: 'rapidcheck.h')
test_deps = [gtest, rapidcheck, threads]

# A fixed seed, so that a property that fails once fails again.
test_env = environment({'RC_PARAMS': sanitized ? 'seed=1 max_success=25' : 'seed=1'})

graph_kernel = static_library('graph_kernel', 'graph_kernel.cpp', dependencies: [hwmodel, workload])

subdir('support')
subdir('hwmodel')
subdir('workload')
subdir('sim')
subdir('native')
subdir('record')
subdir('analysis')
subdir('driver')
subdir('counter_reports')
subdir('dump')
subdir('explain')
subdir('fuzz')
subdir('html')
subdir('install')
subdir('trace')
subdir('validation')
