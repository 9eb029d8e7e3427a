if 'sink-tui' not in plugins
  subdir_done()
endif

foreach name : ['key', 'store']
  test(
    'tui-' + name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      objects: plugins['sink-tui'].extract_all_objects(recursive: false),
      include_directories: '../../../plugins/sink-tui',
      dependencies: [cmocka, sdk_dep, tracewire_dep, plugin_dependencies['sink-tui']],
    ),
  )
endforeach
