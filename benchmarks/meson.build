run_generated_code = executable('run_generated_code', 'run_generated_code.cpp', dependencies: workload)

benchmark(
  'experiments',
  python,
  args: [files('experiments.py'), heapline, meson.project_source_root() / 'experiments'],
  timeout: 3600,
)

if host_machine.cpu_family() == 'x86_64'
  if valgrind.found()
    benchmark(
      'whole process',
      python,
      args: [files('whole_process.py'), heapline, run_generated_code, plain_machine],
      timeout: 1200,
    )
  endif

  planted_cost = shared_module(
    'planted_cost',
    'planted_cost.cpp',
    dependencies: [fmt, declare_dependency(include_directories: root)],
  )
  benchmark(
    'measuring',
    python,
    args: [files('measuring.py'), heapline, planted_cost, meson.project_source_root() / 'experiments'],
    timeout: 7200,
  )

  java = find_program('java', required: false)
  if java.found()
    benchmark(
      'jvm',
      python,
      args: [files('against_jvm.py'), heapline, java.full_path()],
      timeout: 1200,
    )
  endif
endif
