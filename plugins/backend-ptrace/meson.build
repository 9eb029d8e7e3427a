feature = feature.require(
  host_machine.cpu_family() in ['x86_64', 'aarch64'],
  error_message: 'backend-ptrace knows x86-64 and aarch64',
)
if not feature.allowed()
  subdir_done()
endif

plugin_sources = files(
  'arch.c',
  'attach.c',
  'breakpoints.c',
  'detach.c',
  'exec_call.c',
  'exits.c',
  'filter.c',
  'forks.c',
  'handoff.c',
  'hits.c',
  'hook.c',
  'memory.c',
  'notices.c',
  'plugin.c',
  'requests.c',
  'response_files.c',
  'step_aside.c',
  'stops.c',
  'task_files.c',
  'tasks.c',
  'tracer.c',
  'waiter.c',
)
plugin_deps = [linux_dep]
