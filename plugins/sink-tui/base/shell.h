/* Runs the user's shell commands, each in a session of its own and with no signal blocked. */
#ifndef TUI_SHELL_H
#define TUI_SHELL_H

#include <tracewire/sdk/base/buffer.h>

#include <sys/types.h>

/* These return 0 or a negative errno. */

/* With the slave of that pseudo-terminal as its controlling terminal. */
int shell_run_on_terminal(const char *command, int master, pid_t *child);

/* With that input, and its output discarded. */
int shell_run_with_input(const char *command, const struct tw_buffer *input, pid_t *child);

/* Collects a child if it has ended, and forgets it either way. Takes 0. */
void shell_reap(pid_t *child);

/* Continues the process of a pidfd and closes it, unless it is -1 already. */
void shell_continue(int *pidfd);

#endif
