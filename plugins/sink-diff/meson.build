plugin_sources = files(
  'changes.c',
  'compare.c',
  'difference.c',
  'lookups.c',
  'match.c',
  'normal.c',
  'plugin.c',
  'print_json.c',
  'print_text.c',
  'rank.c',
  'resources.c',
  'temporary.c',
)
