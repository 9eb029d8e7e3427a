/* Starting the on-hit command. */
#ifndef PTRACE_HOOK_H
#define PTRACE_HOOK_H

#include <sys/types.h>

/* Copies of standard input and output, which the core gives up once the command has them. */
struct hook_streams {
    int fds[2]; /* 0 for one that is not kept */
};

void hook_streams_init(struct hook_streams *streams);
void hook_streams_finish(struct hook_streams *streams);

/* Runs it in a shell, with `target` for each {{PID}}. Returns its pid or a negative errno. */
pid_t hook_spawn(const char *command, const struct hook_streams *streams, pid_t target);

#endif
