simdjson = dependency('simdjson', version: '>=3.0', required: feature)
if not simdjson.found() or not add_languages('cpp', native: false, required: feature)
  subdir_done()
endif

plugin_sources = files(
  'census.c',
  'plugin.c',
  'record_builder.c',
  'record_text.c',
  'replay.c',
  'tape.c',
  'value_builder.c',
)

# The only C++ in the project.
tokenizer = static_library(
  'tokenizer',
  'tokenizer.cc',
  cpp_args: ['-DNDEBUG', '-fno-exceptions', '-fvisibility-inlines-hidden'],
  dependencies: [simdjson, base_dep],
  gnu_symbol_visibility: 'hidden',
  override_options: 'cpp_std=gnu++17',
  pic: true,
)
plugin_deps = [declare_dependency(link_with: tokenizer, dependencies: simdjson)]
