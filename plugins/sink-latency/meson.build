plugin_sources = files(
  'block.c',
  'latency.c',
  'plugin.c',
  'print_json.c',
  'print_text.c',
  'print_why.c',
  'question.c',
  'syscalls.c',
  'tables.c',
  'tracers.c',
)
plugin_deps = [answers_dep]
