project(
  'tracewire',
  'c',
  version: '1.2.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
fs = import('fs')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wformat=2',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
    '-fno-plt',
  ),
  language: 'c',
)

plugin_dir = get_option('libdir') / 'tracewire'

public_include = include_directories('core/include')

subdir('base')
subdir('core')
subdir('sdk')
subdir('cli')
subdir('plugins')
subdir('data')

# The manual keeps its layout, since its pages link to each other and to the examples.
doc_dir = get_option('datadir') / 'doc/tracewire'
install_data('README.md', 'CHANGELOG.md', install_dir: doc_dir)
install_subdir('docs', install_dir: doc_dir)
install_subdir(
  'examples',
  exclude_files: ['project/hello', 'project/main.o', 'project/greet.o', 'project/libgreet.a'],
  install_dir: doc_dir,
)

if get_option('tests').allowed()
  subdir('tests')
endif
