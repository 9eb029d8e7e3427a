plugin_sources = files(
  'interrupts.c',
  'latency.c',
  'plugin.c',
  'print_json.c',
  'print_text.c',
  'syscalls.c',
  'tables.c',
  'wakeups.c',
)
