/* Starting the on-hit command. */
#ifndef PTRACE_HOOK_H
#define PTRACE_HOOK_H

#include <sys/types.h>

/* Runs it in a shell, with `target` for each {{PID}}. Returns its pid or a negative errno. */
pid_t hook_spawn(const char *command, pid_t target);

#endif
