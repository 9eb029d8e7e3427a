plugin_sources = files('plugin.c')
plugin_deps = [linux_dep]
