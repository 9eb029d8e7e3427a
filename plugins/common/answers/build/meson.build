answers_sources += files(
  'ask.c',
  'build_text.c',
  'builds.c',
  'cost.c',
  'critical_path.c',
  'graph.c',
  'jobs.c',
  'make_command.c',
  'order.c',
  'parse_make.c',
  'parse_ninja.c',
  'sandbox.c',
  'sandbox_calls.c',
  'steps.c',
  'toolchains.c',
)

# Without it no build tool is asked for its graph.
answers_seccomp = dependency('libseccomp', version: '>= 2.5', required: false)
if answers_seccomp.found()
  answers_libraries += [answers_seccomp, declare_dependency(compile_args: '-DHAVE_LIBSECCOMP')]
endif
