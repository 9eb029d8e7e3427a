plugin_sources = files('plugin.c', 'record_writer.c')
