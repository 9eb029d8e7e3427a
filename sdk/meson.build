sdk_include = include_directories('include')

sdk_sources = []
subdir('exec')
subdir('graph')

# It is static, so that its open structs never become part of an ABI.
sdk_library = static_library(
  'tracewire-sdk',
  sdk_sources,
  'text/describe.c',
  'text/event.c',
  'text/json_writer.c',
  'text/line_reader.c',
  'text/path.c',
  'text/protobuf.c',
  'kernel/calls.c',
  'kernel/trace_event.c',
  'report/file_report.c',
  'report/json_members.c',
  'report/markdown.c',
  'report/report.c',
  'report/spans.c',
  'report/terminal.c',
  objects: base_library.extract_all_objects(recursive: false),
  include_directories: [base_include, public_include, sdk_include],
  gnu_symbol_visibility: 'hidden',
  pic: true,
  install: true,
)
sdk_dep = declare_dependency(
  link_with: sdk_library,
  include_directories: [base_include, public_include, sdk_include],
)

install_subdir('include/tracewire', install_dir: get_option('includedir'))

import('pkgconfig').generate(
  name: 'tracewire-sdk',
  description: 'Helpers for writing tracewire plugins',
  libraries: ['-L${libdir}', '-ltracewire-sdk'],
  requires: 'tracewire',
  variables: ['plugindir=${libdir}/tracewire'],
)
