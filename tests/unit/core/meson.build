foreach name : ['channel', 'expression', 'filter', 'linker', 'message', 'parent_tracker']
  test(
    'core-' + name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      objects: libtracewire.extract_all_objects(recursive: false),
      include_directories: [public_include, core_include],
      dependencies: [cmocka, core_deps],
    ),
    suite: name == 'channel' ? 'threads' : [],
  )
endforeach
