plugin_sources = files('footprint.c', 'gate.c', 'plugin.c', 'print_json.c', 'print_text.c')
