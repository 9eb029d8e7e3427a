common_sources = files(
  'buffer.c',
  'command_events.c',
  'describe.c',
  'env_diff.c',
  'exec_env.c',
  'exec_name.c',
  'exec_store.c',
  'exec_tree.c',
  'report.c',
  'fd_diff.c',
  'idmap.c',
  'intern.c',
  'interpreters.c',
  'json_writer.c',
  'line_reader.c',
  'proc_fields.c',
  'procfs.c',
  'redirect.c',
  'reproduce.c',
  'task_path.c',
  'text.c',
)

common_library = static_library(
  'common',
  common_sources,
  include_directories: [public_include, '..'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
common_dep = declare_dependency(link_with: common_library, include_directories: '..')

# clang leaves a sanitizer's runtime to the executable, so its symbols stay undefined in a plugin.
plugin_link_args = get_option('b_lundef') ? ['-Wl,-z,defs'] : []
