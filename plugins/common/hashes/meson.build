hashes_dep = declare_dependency(
  link_with: static_library(
    'hashes',
    'digest.c',
    'file_hash.c',
    'hashes.c',
    'kept.c',
    'outbox.c',
    'written.c',
    include_directories: '..',
    dependencies: [sdk_dep, dependency('dl')],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  include_directories: '..',
)
