plugin_sources = files(
  'chain.c',
  'explain_exec.c',
  'explain_origins.c',
  'failure.c',
  'origin.c',
  'plugin.c',
)
