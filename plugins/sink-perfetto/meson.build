plugin_sources = files(
  'kernel/async.c',
  'kernel/kernel.c',
  'kernel/scheduling.c',
  'kernel/spans.c',
  'kernel/tasks.c',
  'notices.c',
  'plugin.c',
  'programs/dependencies.c',
  'programs/lanes.c',
  'programs/programs.c',
  'programs/running.c',
  'programs/touches.c',
  'trace/annotate.c',
  'trace/entry.c',
  'trace/nest.c',
  'trace/writer.c',
)
plugin_deps = [answers_dep]
