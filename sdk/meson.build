sdk_include = include_directories('include')

# The containers need only the C library, so the core links them too.
base_library = static_library(
  'base',
  'base/buffer.c',
  'base/clock.c',
  'base/histogram.c',
  'base/idmap.c',
  'base/intern.c',
  include_directories: sdk_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
base_dep = declare_dependency(link_with: base_library, include_directories: sdk_include)

# It is static, so that its open structs never become part of an ABI.
sdk_library = static_library(
  'tracewire-sdk',
  'text/describe.c',
  'text/event.c',
  'text/json_writer.c',
  'text/line_reader.c',
  'text/path.c',
  'text/protobuf.c',
  'text/text.c',
  'exec/collected.c',
  'exec/env_diff.c',
  'exec/exec_env.c',
  'exec/exec_name.c',
  'exec/exec_store.c',
  'exec/exec_tree.c',
  'exec/fd_diff.c',
  'exec/redirect.c',
  'exec/reproduce.c',
  'exec/self_time.c',
  'kernel/calls.c',
  'kernel/trace_event.c',
  'graph/accesses.c',
  'graph/critical_path.c',
  'graph/places.c',
  'graph/steps.c',
  'report/file_report.c',
  'report/report.c',
  objects: base_library.extract_all_objects(recursive: false),
  include_directories: [public_include, sdk_include],
  gnu_symbol_visibility: 'hidden',
  pic: true,
  install: true,
)
sdk_dep = declare_dependency(
  link_with: sdk_library,
  include_directories: [public_include, sdk_include],
)

install_subdir('include/tracewire', install_dir: get_option('includedir'))

import('pkgconfig').generate(
  name: 'tracewire-sdk',
  description: 'Helpers for writing tracewire plugins',
  libraries: ['-L${libdir}', '-ltracewire-sdk'],
  requires: 'tracewire',
  variables: ['plugindir=${libdir}/tracewire'],
)

# What our own sources share about /proc. It is not installed.
linux_dep = declare_dependency(
  link_with: static_library(
    'linux',
    'linux/cgroup_owner.c',
    'linux/command_events.c',
    'linux/interpreters.c',
    'linux/lexical_path.c',
    'linux/proc_fields.c',
    'linux/procfs.c',
    'linux/task_path.c',
    'linux/this_host.c',
    'linux/touch_calls.c',
    'linux/touch_exec.c',
    'linux/touch_files.c',
    'linux/touch_network.c',
    'linux/touch_state.c',
    'linux/touch_stderr.c',
    'linux/touches.c',
    dependencies: sdk_dep,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  include_directories: 'linux',
)
