public_include = include_directories('include')
core_deps = [dependency('yaml-0.1'), dependency('libzstd'), dependency('threads'), dependency('dl')]
symbol_map = meson.current_source_dir() / 'tracewire.map'

libtracewire = shared_library(
  'tracewire',
  'array.c',
  'base64.c',
  'batch.c',
  'builder.c',
  'channel.c',
  'command.c',
  'config_load.c',
  'config_node.c',
  'config_print.c',
  'consumer.c',
  'descriptor.c',
  'detect.c',
  'dispatch.c',
  'error.c',
  'filter.c',
  'host.c',
  'input.c',
  'linker.c',
  'loader.c',
  'message.c',
  'option.c',
  'output.c',
  'output_file.c',
  'parent_tracker.c',
  'pipeline.c',
  'pipeline_check.c',
  'plugin_file.c',
  'redactor.c',
  'report.c',
  'request.c',
  'run.c',
  'signals.c',
  'sink.c',
  'slab.c',
  'source.c',
  'supervisor.c',
  'table.c',
  'user.c',
  'value.c',
  'witness.c',
  'yaml_file.c',
  c_args: [
    '-DTRACEWIRE_VERSION="@0@"'.format(meson.project_version()),
    '-fno-semantic-interposition',
  ],
  include_directories: public_include,
  dependencies: core_deps,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,--version-script=' + symbol_map, '-Wl,-Bsymbolic-functions'],
  link_depends: 'tracewire.map',
  version: '1.0.0',
  install: true,
)
tracewire_dep = declare_dependency(link_with: libtracewire, include_directories: public_include)

install_subdir('include/tracewire', install_dir: get_option('includedir'))

import('pkgconfig').generate(
  name: 'tracewire',
  description: 'Plugin interface of the tracewire exec and ftrace tracer',
  libraries: ['-L${libdir}', '-ltracewire'],
  variables: ['plugindir=${libdir}/tracewire'],
)

# Plugins are found in the folder "tracewire" beside the library, in the build tree too.
plugin_links = []
plugin_links += custom_target(
  output: 'tracewire',
  command: ['ln', '-sfn', '../plugins', '@OUTPUT@'],
  build_by_default: true,
)
