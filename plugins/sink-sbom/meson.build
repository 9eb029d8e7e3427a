jansson = dependency('jansson', required: feature)
if not jansson.found()
  subdir_done()
endif

plugin_deps = [answers_dep, hashes_dep, jansson]
plugin_sources = files(
  'databases/apk.c',
  'databases/dpkg.c',
  'databases/layouts.c',
  'databases/owners.c',
  'databases/pip.c',
  'databases/rpm.c',
  'bill.c',
  'plugin.c',
  'print.c',
  'print_cyclonedx.c',
  'roles.c',
  'uses.c',
)
