zstd = dependency('libzstd', required: feature)
zlib = dependency('zlib', required: feature)
if not zstd.found() or not zlib.found()
  subdir_done()
endif
plugin_deps = [linux_dep, zstd, zlib]

plugin_sources = files(
  'emitter.c',
  'exec_facts.c',
  'fact_event.c',
  'format.c',
  'format_report.c',
  'format_set.c',
  'plugin.c',
  'surroundings.c',
  'text/account.c',
  'text/body.c',
  'text/cut.c',
  'text/cutter.c',
  'text/graph.c',
  'text/graph_line.c',
  'text/held.c',
  'text/html.c',
  'text/line_header.c',
  'text/lines.c',
  'text/notice_line.c',
  'text/pairs.c',
  'text/parser.c',
  'text/print_fmt.c',
  'text/reader.c',
  'text/syscall_line.c',
  'text/template.c',
  'text/template_cut.c',
  'text/tracer_event.c',
)
subdir('binary')
subdir('record')
