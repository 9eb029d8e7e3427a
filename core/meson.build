core_include = include_directories('.')
core_deps = [
  base_dep,
  dependency('yaml-0.1'),
  dependency('libpcre2-8'),
  dependency('liblzma'),
  dependency('libzstd'),
  dependency('zlib'),
  dependency('threads'),
  dependency('dl'),
]
symbol_map = meson.current_source_dir() / 'tracewire.map'

subdir('message')
subdir('select')
subdir('runtime/redact')

libtracewire = shared_library(
  'tracewire',
  'support/error.c',
  'support/moment.c',
  'support/scratch_file.c',
  'support/strings.c',
  message_sources,
  select_sources,
  'flow/batch.c',
  'flow/channel.c',
  'flow/filter.c',
  'flow/linker.c',
  'flow/merger.c',
  'flow/parent_tracker.c',
  'flow/source_clock.c',
  'plugin/descriptor.c',
  'plugin/loader.c',
  'plugin/option.c',
  'plugin/plugin_file.c',
  'yaml/config_node.c',
  'yaml/variables.c',
  'yaml/yaml_file.c',
  'yaml/yaml_writer.c',
  'runtime/io/decompressor.c',
  'runtime/io/input.c',
  'runtime/io/output.c',
  'runtime/io/output_file.c',
  'runtime/io/piece_names.c',
  'runtime/io/pieces.c',
  'runtime/io/privileges.c',
  'runtime/io/restore.c',
  'runtime/io/stall.c',
  'runtime/io/user.c',
  'runtime/pipeline/command.c',
  'runtime/pipeline/detect.c',
  'runtime/pipeline/group_probe.c',
  'runtime/pipeline/host.c',
  'runtime/pipeline/kind_check.c',
  'runtime/pipeline/pipeline.c',
  'runtime/pipeline/pipeline_check.c',
  'runtime/pipeline/settings.c',
  'runtime/pipeline/sink_policy.c',
  'runtime/config/config_load.c',
  'runtime/config/config_print.c',
  redact_sources,
  'runtime/control/mailbox.c',
  'runtime/control/progress.c',
  'runtime/control/report.c',
  'runtime/control/signals.c',
  'runtime/control/state.c',
  'runtime/control/supervisor.c',
  'runtime/control/time_limit.c',
  'runtime/sinks/rotation.c',
  'runtime/sinks/sink.c',
  'runtime/sinks/sink_api.c',
  'runtime/sinks/sink_queue.c',
  'runtime/sinks/sink_thread.c',
  'runtime/run/consumer.c',
  'runtime/run/delivery.c',
  'runtime/run/dispatch.c',
  'runtime/run/ending.c',
  'runtime/run/input_files.c',
  'runtime/run/life_signs.c',
  'runtime/run/reload.c',
  'runtime/run/run.c',
  'runtime/run/selecting.c',
  'runtime/run/sink_set.c',
  'runtime/run/source.c',
  'runtime/run/streams.c',
  'runtime/run/trail.c',
  'runtime/run/transforms.c',
  c_args: [
    '-DTRACEWIRE_VERSION="@0@"'.format(meson.project_version()),
    '-fno-semantic-interposition',
  ],
  include_directories: public_include,
  dependencies: core_deps,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,--version-script=' + symbol_map, '-Wl,-Bsymbolic-functions'],
  link_depends: 'tracewire.map',
  version: '1.2.0',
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
