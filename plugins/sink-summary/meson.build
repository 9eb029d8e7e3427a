plugin_sources = files(
  'kernel.c',
  'kernel_print.c',
  'path.c',
  'phases.c',
  'plugin.c',
  'print_json.c',
  'print_text.c',
  'profile.c',
  'stretches.c',
)
plugin_deps = [answers_dep]
