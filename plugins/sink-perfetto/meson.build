plugin_sources = files(
  'annotate.c',
  'kernel.c',
  'lanes.c',
  'nest.c',
  'notices.c',
  'plugin.c',
  'programs.c',
  'proto.c',
  'running.c',
  'scheduling.c',
  'tasks.c',
  'writer.c',
)
