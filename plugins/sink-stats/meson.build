plugin_sources = files('groups.c', 'plugin.c', 'print.c')
