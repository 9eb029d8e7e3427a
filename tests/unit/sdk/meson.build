foreach name : ['containers', 'lexical_path', 'path', 'text']
  test(
    'sdk-' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [cmocka, linux_dep, sdk_dep, tracewire_dep]),
  )
endforeach
