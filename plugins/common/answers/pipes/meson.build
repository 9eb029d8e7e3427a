answers_sources += files('pipes.c')
