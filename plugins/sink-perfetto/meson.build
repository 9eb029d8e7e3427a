plugin_sources = files(
  'annotate.c',
  'entry.c',
  'kernel.c',
  'lanes.c',
  'nest.c',
  'notices.c',
  'plugin.c',
  'programs.c',
  'running.c',
  'scheduling.c',
  'tasks.c',
  'writer.c',
)
