feature = feature.require(
  host_machine.cpu_family() in ['x86_64', 'aarch64'],
  error_message: 'backend-ptrace knows x86-64 and aarch64',
)
libseccomp = dependency('libseccomp', version: '>= 2.5', required: feature)
if not libseccomp.found()
  subdir_done()
endif

plugin_sources = files(
  'sys/anchor.c',
  'sys/arch.c',
  'sys/calls.c',
  'sys/filter.c',
  'sys/hook.c',
  'sys/look_up.c',
  'sys/memory.c',
  'sys/response_files.c',
  'sys/stub.S',
  'sys/task_files.c',
  'sys/waiter.c',
  'model/breakpoints.c',
  'model/held.c',
  'model/open_log.c',
  'model/state.c',
  'model/tasks.c',
  'emit/answers.c',
  'emit/notices.c',
  'emit/send.c',
  'control/attach.c',
  'control/detach.c',
  'control/handoff.c',
  'control/hits.c',
  'control/step_aside.c',
  'touch/order.c',
  'touch/output.c',
  'touch/files.c',
  'touch/sockets.c',
  'touch/touch_call.c',
  'fast/leave.c',
  'fast/logs.c',
  'fast/setup.c',
  'events/exec_call.c',
  'events/exec_context.c',
  'events/exits.c',
  'events/forks.c',
  'events/own_filter.c',
  'plugin.c',
  'requests.c',
  'stops.c',
  'tracer.c',
)
plugin_deps = [linux_dep, waiting_dep, libseccomp]
