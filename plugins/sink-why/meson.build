plugin_sources = files(
  'blame.c',
  'chain.c',
  'explain_exec.c',
  'explain_file.c',
  'explain_origins.c',
  'explain_rebuilt.c',
  'failure.c',
  'messages.c',
  'origin.c',
  'path_query.c',
  'plugin.c',
  'rebuild.c',
  'repeat.c',
)
plugin_deps = [answers_dep]
