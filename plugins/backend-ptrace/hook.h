/* Starting the on-hit command. */
#ifndef PTRACE_HOOK_H
#define PTRACE_HOOK_H

#include <sys/types.h>

/* Runs it in a shell, with `target` for each {{PID}}. Returns 0 and fills `hook`, or an errno. */
int hook_spawn(const char *command, pid_t target, pid_t *hook);

#endif
