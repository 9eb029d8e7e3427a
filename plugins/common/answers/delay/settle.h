/*
 * Adds up the phases. That is put off for as long as they fit in memory, because a loss is reported
 * only where its CPU's records go on, and makes the time since that CPU's last record unknown.
 */
#ifndef DELAY_SETTLE_H
#define DELAY_SETTLE_H

#include "tasks.h"

/* Call it between messages. When the histories are full, it settles and forgets their older part.
 */
void delay_make_room(struct delay *delay);

/* Ends every history with the trace, and settles all. */
void delay_settle_all(struct delay *delay);

/* Until when a task's phase can be trusted within that part of it. */
int64_t delay_phase_known_until(const struct delay_task *task, const struct delay_phase *phase,
                                struct delay_stretch part);

#endif
