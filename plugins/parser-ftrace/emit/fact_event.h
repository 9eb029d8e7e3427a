/* What one trace event says about a fork, an exec or an exit. */
#ifndef FTRACE_EMIT_FACT_EVENT_H
#define FTRACE_EMIT_FACT_EVENT_H

#include <tracewire/message.h>

#include <limits.h>
#include <stdint.h>

enum fact { FACT_NONE, FACT_NEW_TASK, FACT_FORK, FACT_EXEC, FACT_EXIT, FACT_KINDS };

enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

/* An unknown pid is -1. */
struct fact_event {
    enum fact fact;
    int32_t pid;   /* the task that was made, that execed or that ended */
    int32_t actor; /* the task that forked, or the thread that called exec */
    enum answer is_thread;
    enum answer group_dead;
    int64_t length;           /* of `name`; -1 if it is unknown */
    char name[PATH_MAX + 32]; /* an exec's filename, perhaps under /dev/fd/N; else a comm */
};

/* The fact that events of this name give. */
enum fact exec_fact_of(const char *name);

/* Reads the fields whether a format has typed and named them or they are still the line's text. */
void fact_event_read(struct fact_event *event, enum fact fact, const struct tw_message *message);

#endif
