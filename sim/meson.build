sim_deps = [hwmodel, threads, workload]
sim_sources = files(
  'caches/cache_level.cpp',
  'caches/hierarchy.cpp',
  'caches/recency_lists.cpp',
  'caches/sets.cpp',
  'engine.cpp',
  'frame_survey.cpp',
  'interleaving.cpp',
  'interpreter.cpp',
  'period_finder.cpp',
  'prediction.cpp',
  'recording_code.cpp',
  'simulation.cpp',
  'tally.cpp',
  'time/pipeline.cpp',
  'time/timeline_recorder.cpp',
  'translation/page_walker.cpp',
  'warm_up.cpp',
)
subdir('explain')
subdir('trace')

sim = declare_dependency(
  link_with: static_library('sim', sim_sources, dependencies: sim_deps),
  dependencies: sim_deps,
)
