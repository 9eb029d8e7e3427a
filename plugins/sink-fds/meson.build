plugin_sources = files('leaks.c', 'open_files.c', 'plugin.c', 'print.c')
plugin_deps = [linux_dep]
