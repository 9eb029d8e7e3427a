plugin_sources = files(
  'kernel/async.c',
  'kernel/kernel.c',
  'kernel/scheduling.c',
  'kernel/pairs.c',
  'kernel/tasks.c',
  'notices.c',
  'plugin.c',
  'programs/dependencies.c',
  'programs/tracks.c',
  'programs/programs.c',
  'programs/running.c',
  'programs/touches.c',
  'trace/annotate.c',
  'trace/entry.c',
  'trace/nest.c',
  'trace/writer.c',
)
plugin_deps = [answers_dep]
