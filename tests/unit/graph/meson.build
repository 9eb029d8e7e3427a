foreach name : ['graph', 'kinds']
  test(
    'graph-' + name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [cmocka, answers_dep, sdk_dep, tracewire_dep]),
  )
endforeach
