# Outside the system's own prefix, the command finds the library relative to itself.
library_rpath = ''
if get_option('prefix') != '/usr'
  library_rpath = '$ORIGIN' / '../' / get_option('libdir')
  if fs.is_absolute(get_option('libdir')) or '/' in get_option('bindir')
    library_rpath = get_option('prefix') / get_option('libdir')
  endif
endif

schema_text = fs.read('schema_keys.json').replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
configure_file(input: 'schema_keys.h.in', output: 'schema_keys.h', configuration: {'TEXT': schema_text})

tracewire = executable(
  'tracewire',
  'arguments.c',
  'assemble.c',
  'check_sink.c',
  'complete.c',
  'flags.c',
  'help.c',
  'help_row.c',
  'main.c',
  'plugin_list.c',
  'plugin_test.c',
  'repeats.c',
  'sample_source.c',
  'schema.c',
  'usage_error.c',
  dependencies: [tracewire_dep, sdk_dep],
  install: true,
  install_rpath: library_rpath,
)
