plugin_sources += files('events.c', 'instance.c', 'record.c', 'warden.c')
