/* How long a build would take with another number of jobs, and in how much memory. */
#ifndef ANSWERS_PREDICT_H
#define ANSWERS_PREDICT_H

#include "answers/speed/plan.h"

#define PREDICTION_ASSUMES                                                                         \
    "a core for each job, steps as long as they were here without the tracer's stops, and no "     \
    "order but that of the files and the build file"

struct job_limits {
    uint32_t useful;    /* more jobs gain next to nothing */
    uint32_t fitting;   /* the most that fit in the memory: 0 if not even one, UINT32_MAX if any */
    uint64_t memory_kb; /* this machine's */
};

/* These return 0 or -ENOMEM. */
int predict(const struct plan *plan, uint32_t jobs, struct outcome *outcome);
int predict_limits(const struct plan *plan, struct job_limits *limits);

#endif
