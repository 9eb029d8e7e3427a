base_include = include_directories('include')

# The core links it, and the SDK's library holds a copy.
base_library = static_library(
  'base',
  'base64.c',
  'buffer.c',
  'clock.c',
  'duration.c',
  'histogram.c',
  'idmap.c',
  'intern.c',
  'source_clock.c',
  'text.c',
  'utf8.c',
  include_directories: base_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
base_dep = declare_dependency(link_with: base_library, include_directories: base_include)

install_subdir('include/tracewire', install_dir: get_option('includedir'))
