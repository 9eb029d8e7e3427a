libseccomp = dependency('libseccomp', version: '>= 2.5', required: feature)
if not libseccomp.found()
  subdir_done()
endif

plugin_sources = files(
  'check/builds.c',
  'check/print.c',
  'check/problems.c',
  'flow/dot.c',
  'flow/flow.c',
  'flow/lists.c',
  'plugin.c',
  'rules/ask.c',
  'rules/graph.c',
  'rules/parse.c',
  'rules/quote.c',
  'rules/sandbox.c',
)
plugin_deps = [libseccomp]
plugin_deps += [answers_dep]
