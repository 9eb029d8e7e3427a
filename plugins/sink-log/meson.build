plugin_sources = files(
  'ancestry.c',
  'exec_line.c',
  'format_listing.c',
  'line.c',
  'other_line.c',
  'plugin.c',
  'printer.c',
  'selection.c',
  'sources.c',
  'table.c',
  'trace_line.c',
)
