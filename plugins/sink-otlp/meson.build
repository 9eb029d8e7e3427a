plugin_deps = [dependency('libcurl', version: '>=7.85', required: feature), dependency('zlib', required: feature)]
foreach needed : plugin_deps
  if not needed.found()
    subdir_done()
  endif
endforeach

plugin_deps += [dependency('threads'), linux_dep]
plugin_sources = files(
  'attributes.c',
  'http.c',
  'logs.c',
  'plugin.c',
  'reply.c',
  'sender.c',
  'settings.c',
  'spans.c',
  'trace_context.c',
)
