plugin_sources = files('fold.c', 'plugin.c', 'stacks.c')
