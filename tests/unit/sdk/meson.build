foreach name : ['containers', 'path', 'text']
  test(
    'sdk-' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [cmocka, sdk_dep, tracewire_dep]),
  )
endforeach
