# Without jansson, a plugin that needs gate_dep is left out.
gate_dep = dependency('jansson', required: false)
if gate_dep.found()
  gate_dep = declare_dependency(
    link_with: static_library(
      'gate',
      'baseline.c',
      include_directories: '..',
      dependencies: [sdk_dep, gate_dep],
      gnu_symbol_visibility: 'hidden',
      pic: true,
    ),
    include_directories: '..',
    dependencies: gate_dep,
  )
endif
