/*
 * A process that removes a tracefs instance once tracewire has gone, since the kernel would keep an
 * instance tracing for ever, and SIGKILL leaves no chance to remove it.
 */
#ifndef FTRACE_RECORD_WARDEN_H
#define FTRACE_RECORD_WARDEN_H

#include <stdbool.h>

/* Only while there is one thread. Returns the leash, a descriptor, or a negative errno. */
int warden_start(int instances_dir, const char *name);

/* Closes the leash, at which the warden does its work. With `wait`, returns once that is done. */
void warden_release(int leash, bool wait);

#endif
