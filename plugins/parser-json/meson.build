jansson = dependency('jansson', version: '>=2.11', required: feature)
if not jansson.found()
  subdir_done()
endif

plugin_sources = files('plugin.c', 'record_builder.c', 'record_text.c', 'replay.c', 'value_builder.c')
plugin_deps = [jansson]
