bpf_arch = {'x86_64': 'x86', 'aarch64': 'arm64'}.get(host_machine.cpu_family(), '')
feature = feature.require(bpf_arch != '', error_message: 'needs x86-64 or aarch64')
libbpf = dependency('libbpf', version: '>=1.1', required: feature)
clang = find_program('clang', native: true, required: feature)
libseccomp = dependency('libseccomp', required: feature)
if not libbpf.found() or not libseccomp.found() or not clang.found()
  subdir_done()
endif

plugin_sources = files(
  'load/cgroup.c',
  'load/hooks.c',
  'load/kernel_features.c',
  'load/kernel_types.c',
  'load/object.c',
  'load/programs.c',
  'load/settings.c',
  'load/touch_table.c',
  'load/tracefs.c',
  'decode/assembler.c',
  'decode/exec_argv.c',
  'decode/exec_event.c',
  'decode/item_fields.c',
  'decode/process_events.c',
  'decode/touch_events.c',
  'read/loss.c',
  'read/reader.c',
  'plugin.c',
  'tracer.c',
)
plugin_deps = [libbpf, libseccomp, linux_dep, waiting_dep]

# The kernel's types are declared in bpf/kernel.h, so the building kernel plays no part. The UAPI
# headers give only integer types and constants, which are the same on every architecture.
multiarch = build_machine.cpu_family() + '-linux-gnu'
foreach object : ['hooks', 'touches']
  bpf_object = custom_target(
    input: 'bpf' / object + '.bpf.c',
    output: object + '.bpf.o',
    depfile: object + '.bpf.d',
    command: [
      clang,
      ['-target', 'bpf', '-mcpu=v3', '-O2', '-g', '-Wall', '-fno-stack-protector'],
      get_option('werror') ? ['-Werror'] : [],
      '-D__TARGET_ARCH_' + bpf_arch,
      ['-iquote', meson.project_source_root() / 'plugins/common/linux'],
      '-fdebug-compilation-dir=.',
      ['-idirafter', libbpf.get_variable('includedir')],
      ['-idirafter', '/usr/include' / multiarch],
      ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    ],
  )
  plugin_sources += custom_target(
    input: bpf_object,
    output: object + '_object.c',
    command: [find_program('load/embed'), object, '@INPUT@'],
    capture: true,
  )
endforeach
