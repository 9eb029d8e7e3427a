zstd = dependency('libzstd', required: feature)
zlib = dependency('zlib', required: feature)
if not zstd.found() or not zlib.found()
  subdir_done()
endif
plugin_deps = [zstd, zlib]

# What every reader shares, and the text's own parser. The fuzz targets build these too.
ftrace_shared_sources = files(
  'emitter.c',
  'exec_facts.c',
  'fact_event.c',
  'format.c',
  'format_set.c',
)
ftrace_text_sources = files(
  'text/account.c',
  'text/body.c',
  'text/cut.c',
  'text/cutter.c',
  'text/graph.c',
  'text/graph_line.c',
  'text/held.c',
  'text/html.c',
  'text/line_header.c',
  'text/notice_line.c',
  'text/pairs.c',
  'text/parser.c',
  'text/print_fmt.c',
  'text/syscall_line.c',
  'text/template.c',
  'text/template_cut.c',
  'text/tracer_event.c',
)

plugin_sources = ftrace_shared_sources + ftrace_text_sources + files(
  'format_report.c',
  'plugin.c',
  'surroundings.c',
  'text/lines.c',
  'text/reader.c',
)
subdir('binary')
subdir('record')
