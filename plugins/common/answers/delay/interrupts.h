/* The interrupts that are under way on a CPU, and what a wakeup from one of them means. */
#ifndef DELAY_INTERRUPTS_H
#define DELAY_INTERRUPTS_H

#include "tasks.h"

/* Whether a DELAY_ENTRY or a DELAY_EXIT is an interrupt's. */
bool delay_is_interrupt(const struct tw_trace_event *event);

/* Takes one that is. */
void delay_interrupt_add(struct delay *delay, struct delay_cpu *cpu,
                         const struct tw_trace_event *event, enum delay_role role,
                         struct delay_task *task);

/* Takes a DELAY_IO_DONE or a DELAY_TIMER_FIRED. */
void delay_interrupt_serves(struct delay_cpu *cpu, const struct tw_trace_event *event,
                            enum delay_role role);

/* Forgets those that are under way, whose exits will not be seen. */
void delay_interrupts_drop(struct delay_cpu *cpu);

/* What caused that wakeup event. `task` is the one that was on the CPU. */
struct delay_waker delay_waker_of(const struct delay *delay, const struct delay_cpu *cpu,
                                  const struct tw_trace_event *event, enum delay_role role,
                                  const struct delay_task *task, const struct delay_task *woken);

#endif
