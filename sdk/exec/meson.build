sdk_sources += files(
  'collected.c',
  'env_diff.c',
  'exec_env.c',
  'exec_name.c',
  'exec_store.c',
  'exec_tree.c',
  'fd_diff.c',
  'redirect.c',
  'reproduce.c',
  'self_time.c',
  'tools.c',
)
