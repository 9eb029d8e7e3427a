if not gate_dep.found() or not dependency('libseccomp', version: '>= 2.5', required: feature).found()
  subdir_done()
endif

plugin_sources = files(
  'answer/causes.c',
  'answer/print.c',
  'check/checker.c',
  'check/folders.c',
  'check/inputs.c',
  'check/problems.c',
  'check/reads.c',
  'check/scope.c',
  'check/writes.c',
  'flow/costs.c',
  'flow/dot.c',
  'flow/flow.c',
  'flow/lists.c',
  'names/quote.c',
  'plugin.c',
)
plugin_deps = [answers_dep, gate_dep]
