project('sink-count', 'c', default_options: ['c_std=c11'])

tracewire = dependency('tracewire-sdk')

shared_module(
  'sink-count',
  'count.c',
  name_prefix: '',
  dependencies: tracewire,
  install: true,
  install_dir: tracewire.get_variable('plugindir'),
)
