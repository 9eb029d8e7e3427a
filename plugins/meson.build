# clang leaves a sanitizer's runtime to the executable, so its symbols stay undefined in a plugin.
plugin_link_args = get_option('b_lundef') ? ['-Wl,-z,defs'] : []

subdir('common/hashes')
subdir('common/linux')
subdir('common/answers')
subdir('common/gate')
foreach folder : ['common/waiting']
  if fs.is_dir(folder)
    subdir(folder)
  endif
endforeach

# The file `packages` is the list of plugins. Each folder sets plugin_sources and plugin_deps, or leaves
# with subdir_done() when something that it needs is missing. The modules are declared here so that
# they all land in one folder.
plugins = {}
plugin_dependencies = {}
foreach row : fs.read('packages').strip().split('\n')
  name = row.split()[0]
  if name == 'backend-ftrace'
    continue
  endif
  feature = get_option(name)
  plugin_sources = []
  plugin_deps = []
  if feature.allowed()
    subdir(name)
  endif
  if plugin_sources.length() > 0
    plugin_dependencies += {name: plugin_deps}
    plugins += {
      name: shared_module(
        name,
        plugin_sources,
        name_prefix: '',
        include_directories: name,
        dependencies: [tracewire_dep, sdk_dep, plugin_deps],
        gnu_symbol_visibility: 'hidden',
        link_args: plugin_link_args,
        install: true,
        install_dir: plugin_dir,
      ),
    }
  endif
  summary(name, name in plugins, bool_yn: true, section: 'Plugins')
endforeach

# One file holds both the ftrace parser and the backend that records for it.
if 'parser-ftrace' in plugins
  plugin_links += custom_target(
    output: 'backend-ftrace.so',
    command: ['ln', '-sf', 'parser-ftrace.so', '@OUTPUT@'],
    depends: plugins['parser-ftrace'],
    build_by_default: true,
  )
  install_symlink('backend-ftrace.so', pointing_to: 'parser-ftrace.so', install_dir: plugin_dir)
endif

# Lets the core say which package has a plugin that is not installed.
configure_file(input: 'packages', output: 'packages', copy: true, install_dir: plugin_dir)
