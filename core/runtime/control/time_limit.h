/* What happens when the time limit is reached: the backends look, and then the command is ended. */
#ifndef TW_RUN_TIME_LIMIT_H
#define TW_RUN_TIME_LIMIT_H

#include "runtime/control/state.h"

/* Starts the clock, if the pipeline has a limit. */
void time_limit_start(struct run *run);

/* For the supervisor, under the lock: takes the step that is due. Returns when to look again. */
int64_t time_limit_review(struct run *run, int64_t now);

/* For the consumer: whether a state update only answers one of the limit's own requests. */
bool time_limit_takes_answer(struct source *source, const struct tw_message *update);

void time_limit_finish(struct time_limit *limit);

#endif
