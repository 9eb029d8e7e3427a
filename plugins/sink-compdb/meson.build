jansson = dependency('jansson', version: '>=2.11', required: feature)
if not jansson.found()
  subdir_done()
endif

plugin_sources = files(
  'collect.c',
  'command.c',
  'database.c',
  'dialect.c',
  'entry.c',
  'plugin.c',
  'search_paths.c',
)
plugin_deps = [jansson, dependency('libzstd')]
