/* The system calls that a program in the sandbox may make. */
#ifndef ANSWERS_SANDBOX_CALLS_H
#define ANSWERS_SANDBOX_CALLS_H

#include <stdbool.h>

/* Confines the calling process, which must be about to exec. Returns 0 or a negative errno. */
int sandbox_calls_restrict(bool may_fork);

#endif
