answers_sources += files(
  'delay.c',
  'explain.c',
  'history.c',
  'interrupts.c',
  'roles.c',
  'scheduler.c',
  'settle.c',
  'tasks.c',
)
