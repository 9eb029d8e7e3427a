answers_sources += files('blame.c', 'evidence.c', 'failure.c', 'lack.c', 'make_option.c', 'stall.c')
