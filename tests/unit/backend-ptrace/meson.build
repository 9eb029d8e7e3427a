if 'backend-ptrace' not in plugins
  subdir_done()
endif

foreach name : ['breakpoints', 'calls', 'memory']
  test(
    'ptrace-' + name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      objects: plugins['backend-ptrace'].extract_all_objects(recursive: false),
      include_directories: '../../../plugins/backend-ptrace',
      dependencies: [cmocka, sdk_dep, tracewire_dep, plugin_dependencies['backend-ptrace']],
    ),
  )
endforeach
