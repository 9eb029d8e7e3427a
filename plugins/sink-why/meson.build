plugin_sources = files(
  'chain.c',
  'explain_failures.c',
  'explain_file.c',
  'explain_origins.c',
  'explain_rebuilt.c',
  'origin.c',
  'path_query.c',
  'plugin.c',
  'print_exec.c',
  'print_message.c',
  'print_wait.c',
  'rebuild.c',
  'repeat.c',
)
plugin_deps = [answers_dep]
