/* Sending messages, and telling the core about the command's own process. */
#ifndef PTRACE_SEND_H
#define PTRACE_SEND_H

#include "model/state.h"

/* Starts a message about a process, timed now; finishes and sends it. */
void tracer_begin(struct tracer *tracer, int message_class, const char *kind, pid_t pid);
void tracer_send(struct tracer *tracer);

/* Sees to it that what was sent in another way reaches the sinks too. */
void tracer_flush_soon(struct tracer *tracer);

/* The command's own process ended; job control stopped it by that signal, or continued it (0). */
void tracer_root_ended(struct tracer *tracer, int status);
void tracer_root_stopped(struct tracer *tracer, int signal_number);

#endif
