answers_sources += files('advice.c', 'findings.c', 'plan.c', 'predict.c', 'schedule.c', 'speed.c')
