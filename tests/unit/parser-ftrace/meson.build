if 'parser-ftrace' not in plugins
  subdir_done()
endif

foreach name : ['evaluate', 'lines']
  test(
    'ftrace-' + name,
    executable(
      'test_ftrace_' + name,
      'test_' + name + '.c',
      objects: plugins['parser-ftrace'].extract_all_objects(recursive: false),
      include_directories: '../../../plugins/parser-ftrace',
      dependencies: [cmocka, sdk_dep, tracewire_dep, plugin_dependencies['parser-ftrace']],
    ),
  )
endforeach
