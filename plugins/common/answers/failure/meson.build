answers_sources += files('blame.c', 'evidence.c', 'failure.c', 'lack.c', 'stall.c')
