plugin_sources = files(
  'advice.c',
  'kernel.c',
  'kernel_print.c',
  'kernel_steps.c',
  'path.c',
  'phases.c',
  'plugin.c',
  'print_json.c',
  'print_text.c',
  'profile.c',
  'stretches.c',
)
plugin_deps = [answers_dep]
