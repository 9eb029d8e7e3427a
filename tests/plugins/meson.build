# Plugins as a third party would build them: from the frozen headers of ABI 1, not from today's.
frozen_dep = declare_dependency(link_with: libtracewire, include_directories: '../abi/v1')

foreach name, source : {
  'sink-probe': 'probe.c',
  'sink-one-thread': 'one_thread.c',
  'sink-broken': 'broken.c',
  'backend-flood': 'flood.c',
  'parser-flood': 'flood.c',
  'sink-count': 'count.c',
  'backend-faulty': 'faulty.c',
  'parser-faulty': 'faulty.c',
}
  shared_module(name, source, name_prefix: '', dependencies: frozen_dep)
endforeach

foreach role : ['backend', 'parser', 'sink']
  shared_module(role + '-recent', 'recent.c', name_prefix: '', dependencies: tracewire_dep)
endforeach

shared_module('sink-packs', 'packs.c', name_prefix: '', dependencies: [tracewire_dep, sdk_dep])

shared_module('fail-alloc', 'fail_alloc.c', name_prefix: '', override_options: 'b_sanitize=none')
shared_module('clock-step', 'clock_step.c', name_prefix: '', override_options: 'b_sanitize=none')

# Built only so that the compilers and linters see them.
foreach name, source : {
  'transform-meddler': 'meddler.c',
  'transform-project': '../../examples/transform-project/project.c',
}
  shared_module(name, source, name_prefix: '', dependencies: tracewire_dep)
endforeach
shared_module('example-count', '../../examples/sink-count/count.c', dependencies: [tracewire_dep, sdk_dep])
executable('storm', '../../bench/storm.c')
executable('hello', '../../examples/project/main.c', '../../examples/project/greet.c')
executable('threads', '../../bench/threads.c', dependencies: dependency('threads'))
executable('bare_stops', '../../bench/bare_stops.c')
