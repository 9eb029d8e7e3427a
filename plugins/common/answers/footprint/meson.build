answers_sources += files('footprint.c')
