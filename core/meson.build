core_include = include_directories('.')
core_deps = [
  base_dep,
  dependency('yaml-0.1'),
  dependency('liblzma'),
  dependency('libzstd'),
  dependency('zlib'),
  dependency('threads'),
  dependency('dl'),
]
symbol_map = meson.current_source_dir() / 'tracewire.map'

libtracewire = shared_library(
  'tracewire',
  'base/base64.c',
  'base/error.c',
  'base/strings.c',
  'message/builder.c',
  'message/message.c',
  'message/slab.c',
  'message/value.c',
  'io/decompressor.c',
  'io/input.c',
  'io/output.c',
  'io/output_file.c',
  'io/user.c',
  'flow/batch.c',
  'flow/channel.c',
  'flow/filter.c',
  'flow/linker.c',
  'flow/parent_tracker.c',
  'flow/redactor.c',
  'plugin/descriptor.c',
  'plugin/loader.c',
  'plugin/option.c',
  'plugin/plugin_file.c',
  'pipeline/command.c',
  'pipeline/detect.c',
  'pipeline/group_probe.c',
  'pipeline/host.c',
  'pipeline/pipeline.c',
  'pipeline/pipeline_check.c',
  'config/config_load.c',
  'config/config_node.c',
  'config/config_print.c',
  'config/yaml_file.c',
  'run/consumer.c',
  'run/dispatch.c',
  'run/input_files.c',
  'run/mailbox.c',
  'run/report.c',
  'run/run.c',
  'run/signals.c',
  'run/sink.c',
  'run/sink_api.c',
  'run/source.c',
  'run/state.c',
  'run/supervisor.c',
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
