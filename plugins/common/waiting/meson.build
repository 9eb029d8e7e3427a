waiting_dep = declare_dependency(
  link_with: static_library(
    'waiting',
    'holders.c',
    'peers.c',
    'waiting.c',
    dependencies: [sdk_dep, linux_dep],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  dependencies: linux_dep,
  include_directories: '..',
)
