plugin_sources = files('plugin.c', 'print_json.c', 'print_text.c', 'profile.c', 'stretches.c')
