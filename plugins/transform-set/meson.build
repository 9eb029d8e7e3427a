plugin_sources = files('plugin.c')
