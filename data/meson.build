data_dir = get_option('datadir')

install_data(
  'completion/tracewire.bash',
  rename: 'tracewire',
  install_dir: data_dir / 'bash-completion/completions',
)
install_data('completion/_tracewire', install_dir: data_dir / 'zsh/site-functions')
install_data('completion/tracewire.fish', install_dir: data_dir / 'fish/vendor_completions.d')

configure_file(
  input: 'systemd/tracewire@.service.in',
  output: 'tracewire@.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system',
)

install_man('man/tracewire.1', 'man/tracewire-pipeline.5')

# The plugins' page and the schema come from the option tables, so making them runs the plugins.
if meson.can_run_host_binaries() and get_option('b_sanitize') == 'none'
  built_plugins = plugin_links
  foreach name, plugin : plugins
    built_plugins += plugin
  endforeach
  custom_target(
    output: 'tracewire-plugins.7',
    command: [find_program('man/make-plugins-page'), tracewire],
    depends: built_plugins,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man7',
  )
  custom_target(
    output: 'pipeline.schema.json',
    command: [tracewire, 'plugins', '--schema'],
    depends: built_plugins,
    capture: true,
    install: true,
    install_dir: data_dir / 'tracewire',
  )
endif
