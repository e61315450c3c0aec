plain_machine = files('machines/plain.toml')

foreach name : [
  'barriers-chase',
  'barriers-read',
  'barriers-stores',
  'barriers-tree',
  'brooks-pointer',
  'brooks-pointer-high-bits',
  'card-false-sharing',
  'code-heap-churn',
  'compact-headers',
  'compact-headers-chase',
  'fragmentation',
  'g1-post-barrier',
  'nmethod-invalidation',
  'nmethod-patching',
  'random-read',
]
  run = ['run', files(name + '.toml'), '--format', 'tap', '--force', '--out']
  test(
    name,
    heapline,
    args: [run, meson.current_build_dir() / 'predicted' / name, '--arms', 'sim', '--machine', plain_machine],
    protocol: 'tap',
    suite: 'experiments',
    timeout: 600,
    priority: 1,
  )
  test(
    name + ' on hardware',
    heapline,
    args: [run, meson.current_build_dir() / 'measured' / name, '--require-agreement'],
    protocol: 'tap',
    suite: 'hardware',
    timeout: 3600,
    is_parallel: false,
  )
endforeach
