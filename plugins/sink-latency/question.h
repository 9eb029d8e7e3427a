/* Which stretch to explain: the one that --why and --at name, or else the longest wait for a CPU.
 */
#ifndef LATENCY_QUESTION_H
#define LATENCY_QUESTION_H

#include "answers/delay/delay.h"
#include "answers/delay/explain.h"

struct question {
    const char *task; /* NULL without --why */
    bool has_time;
    int64_t time_ns;
    struct delay_explanation explanation; /* its task is NULL if there is none */
};

/* Reads the options, and reports what is wrong with them. */
int question_init(struct question *question, struct tw_host *host);
void question_finish(struct question *question);

/* A task that --why names, by its pid, its name or both, as in make-12; NULL if there is none. */
const struct delay_task *question_task(const struct question *question, const struct delay *delay);

/* Explains the best stretch so far, unless that is done. Call it before any phase is forgotten. */
int question_answer(struct question *question, const struct delay *delay);

#endif
