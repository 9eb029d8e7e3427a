cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

subdir('fuzz')
subdir('programs')
subdir('abi')
subdir('plugins')
foreach name : ['core', 'redact', 'select', 'sdk', 'graph'] + plugins.keys()
  if fs.is_dir('unit' / name)
    subdir('unit' / name)
  endif
endforeach
