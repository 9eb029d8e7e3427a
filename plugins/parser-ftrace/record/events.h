/* Chooses the kernel events to record, and turns them on. */
#ifndef FTRACE_RECORD_EVENTS_H
#define FTRACE_RECORD_EVENTS_H

#include "binary/decode/decoder.h"
#include "record/instance.h"

#define OPTION_ALL_TASKS "all-tasks"
#define OPTION_STACKS    "stacks"

/* Checks the option `events` as far as that needs no kernel. */
int events_check(struct tw_host *host);

/*
 * The names that the option selects or a sink needs, a "system:event" a line. Fails if a pattern
 * matches none.
 */
int events_select(const struct instance *instance, struct tw_buffer *selected);

/* Gives the decoder their formats, and those that name tasks and markers. */
int events_load(const struct instance *instance, const char *selected, struct decoder *decoder);

/* Turns them on, and those that name tasks too, which stay hidden unless they were selected. */
int events_enable(const struct instance *instance, const char *selected, struct decoder *decoder);

/* Says which of those that the option selects fire in interrupts, and so mostly fail a pid filter.
 */
int events_warn_of_interrupts(struct tw_host *host, const char *selected);

#endif
