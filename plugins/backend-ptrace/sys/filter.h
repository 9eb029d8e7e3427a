/* The seccomp filter that spares a tracee a stop at every system call. */
#ifndef PTRACE_FILTER_H
#define PTRACE_FILTER_H

#include <stdbool.h>

/* Tells this filter's stops from those that a tracee's own filter asks for. */
#define FILTER_MARK 0x7477

struct filter_choices {
    unsigned collected; /* TW_COLLECTED_* */
    bool fast_opens;    /* let through the reading calls that have the stub's cookie */
    bool may_lose_privileges;
};

/*
 * Installs it in the calling process. Returns 0 or a negative errno, which is -EACCES if that takes
 * no_new_privs and `may_lose_privileges` is false, and -EBUSY under a seccomp listener, which the
 * kernel would prefer to this filter.
 */
int filter_install(const struct filter_choices *choices);

#endif
