/* The system calls that a program in the sandbox may make. */
#ifndef ANSWERS_SANDBOX_CALLS_H
#define ANSWERS_SANDBOX_CALLS_H

#include <linux/filter.h>
#include <stdbool.h>

struct sandbox_calls {
    struct sock_filter code[BPF_MAXINSNS];
    unsigned short length;
};

/* Call it before the fork: it allocates, and another thread may hold the allocator's lock. */
int sandbox_calls_compile(struct sandbox_calls *calls, bool may_fork);

/* Confines the calling process, which must be about to exec. Returns 0 or a negative errno. */
int sandbox_calls_restrict(struct sandbox_calls *calls);

#endif
