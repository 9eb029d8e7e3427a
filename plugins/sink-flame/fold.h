/* The three things in a trace that make stacks. Each function returns 0 or -ENOMEM. */
#ifndef FLAME_FOLD_H
#define FLAME_FOLD_H

#include "stacks.h"

#include <tracewire/sdk/exec/exec_tree.h>
#include <tracewire/sdk/kernel/calls.h>

/* Each program under those that started it, by its self time in nanoseconds. */
int fold_execs(struct stacks *stacks, const struct tw_exec_tree *tree);

/* A traced function under its callers, by its self time in nanoseconds. */
void fold_call(struct stacks *stacks, const struct tw_calls *calls, const struct tw_call *call);

/* The stack with the frames of a stack trace on top. */
uint32_t fold_frames(struct stacks *stacks, uint32_t stack, const struct tw_message *message);

/* The kernel writes a user stack right after the kernel stack that it belongs to. */
struct samples {
    struct stacks stacks;
    struct tw_idmap waiting; /* each CPU's last kernel_stack message, by source and CPU */
};

/* Takes any event, and counts each stack trace once under its task's name. */
int fold_sample(struct samples *samples, const struct tw_trace_event *event);

/* Counts the kernel stacks that still wait for a user stack. */
void fold_waiting_samples(struct samples *samples);

#endif
