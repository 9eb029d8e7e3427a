cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

subdir('fuzz')
subdir('programs')
subdir('abi')
subdir('plugins')
subdir('unit/core')
subdir('unit/sink-tui')
subdir('unit/sdk')
subdir('unit/backend-ptrace')
subdir('unit/parser-ftrace')
