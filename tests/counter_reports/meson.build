foreach command : ['counters', 'compare']
  test(
    command + ' command',
    python,
    args: ['-B', files(command + '_test.py'), heapline],
    suite: 'unit',
    timeout: 300,
  )
endforeach

if get_option('samples') != ''
  test(
    'counter report samples',
    python,
    args: ['-B', files('samples_test.py'), heapline, meson.project_source_root() / get_option('samples')],
    suite: 'samples',
    timeout: 300,
  )
endif
