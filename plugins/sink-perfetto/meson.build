plugin_sources = files(
  'kernel/kernel.c',
  'kernel/scheduling.c',
  'kernel/tasks.c',
  'notices.c',
  'plugin.c',
  'programs/lanes.c',
  'programs/programs.c',
  'programs/running.c',
  'trace/annotate.c',
  'trace/entry.c',
  'trace/nest.c',
  'trace/writer.c',
)
