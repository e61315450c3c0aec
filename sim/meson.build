sim_deps = [hwmodel, threads, workload]
sim_sources = files(
  'address_pass.cpp',
  'caches/cache_level.cpp',
  'caches/hierarchy.cpp',
  'caches/recency_lists.cpp',
  'caches/sets.cpp',
  'counting.cpp',
  'engine.cpp',
  'frame_survey.cpp',
  'interleaving.cpp',
  'interpreter.cpp',
  'period_finder.cpp',
  'predicted_time.cpp',
  'prediction.cpp',
  'recent_lines.cpp',
  'recording_code.cpp',
  'relay.cpp',
  'rounds.cpp',
  'simulation.cpp',
  'swings.cpp',
  'tally.cpp',
  'time/pipeline.cpp',
  'time/timeline_recorder.cpp',
  'translation/page_walker.cpp',
  'warm_up.cpp',
)
subdir('explain')
subdir('trace')

# Apart, since it takes as long to compile as all the rest.
cache_pass = static_library('cache_pass', 'cache_pass.cpp', dependencies: sim_deps)
sim = declare_dependency(
  link_with: static_library(
    'sim',
    sim_sources,
    objects: cache_pass.extract_all_objects(recursive: false),
    dependencies: sim_deps,
  ),
  dependencies: sim_deps,
)
