/* Turns the scheduler's events into phases. Where two of them disagree, the time between is
 * unknown. */
#ifndef DELAY_SCHEDULER_H
#define DELAY_SCHEDULER_H

#include "tasks.h"

/* Returns the task that left the CPU, or NULL. */
struct delay_task *delay_add_switch(struct delay *delay, struct delay_cpu *cpu,
                                    const struct tw_trace_event *event);

/* `task` is the one that was on the CPU. */
void delay_add_wakeup(struct delay *delay, struct delay_cpu *cpu,
                      const struct tw_trace_event *event, enum delay_role role,
                      const struct delay_task *task);

void delay_add_migration(struct delay *delay, struct delay_cpu *cpu,
                         const struct tw_trace_event *event);

/* Takes the kernel stack of a task that has just left its CPU. */
void delay_add_stack(struct delay_task *task, const struct tw_trace_event *event);

/* An event shows another task on the CPU than the last switch brought. NULL is the idle task. */
void delay_add_stranger(struct delay *delay, struct delay_cpu *cpu, struct delay_task *task,
                        int64_t time_ns);

/* Nothing is known of the CPU from its last event on. */
void delay_lose_cpu(struct delay *delay, struct delay_cpu *cpu);

#endif
