/*
 * A process that removes a tracefs instance once tracewire has gone, since the kernel would keep an
 * instance tracing for ever, and SIGKILL leaves no chance to remove it.
 */
#ifndef FTRACE_RECORD_REMOVER_H
#define FTRACE_RECORD_REMOVER_H

#include <stdbool.h>

/* Only while there is one thread. Returns a socket to it, or a negative errno. */
int remover_start(int instances_dir, const char *name);

/* Closes that socket, at which the remover does its work. With `wait`, returns once that is done.
 */
void remover_release(int socket_fd, bool wait);

#endif
