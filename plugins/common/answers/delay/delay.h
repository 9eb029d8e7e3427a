/* Follows every task of a kernel trace: when it ran, when it waited, and for what. */
#ifndef DELAY_DELAY_H
#define DELAY_DELAY_H

#include "tasks.h"

#include <tracewire/sdk/report/report.h>

/* Takes any message, also a pack. Returns 0 or -ENOMEM. */
int delay_add(struct delay *delay, const struct tw_message *message);

/* Call it after the last message. The tasks then have their figures. Returns 0 or -ENOMEM. */
int delay_close(struct delay *delay);

/* Adds the caveats of those figures. `shows_sleep`: the report tells sleep from waiting for a CPU.
 */
void delay_add_caveats(const struct delay *delay, struct tw_report *report, bool shows_sleep);

/* Adds "make-12". */
void delay_print_task(struct tw_report *report, const struct delay_task *task);

/* Adds running_ns and the other three, and unknown_ns, to the open object. */
void delay_json_times(struct tw_buffer *out, const uint64_t *times);

/* From when the trace first shows the task until its end, or that of the trace. */
struct delay_stretch delay_task_life(const struct delay_task *task);

/* Adds a task's time in each state within a stretch. Returns false if some of it is forgotten. */
bool delay_times_within(const struct delay_task *task, struct delay_stretch stretch,
                        uint64_t *times);

/* The task's system call has timed out, so the interrupt that last woke it was a timer's. */
void delay_note_timeout(struct delay_task *task, int64_t entered_ns);

#endif
