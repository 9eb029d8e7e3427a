answers_sources += files('critical_path.c', 'steps.c')
