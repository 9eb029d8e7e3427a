/* The logs in which processes record their own opens, as the tracer sees them. */
#ifndef PTRACE_OPEN_LOG_H
#define PTRACE_OPEN_LOG_H

#include "sys/arch.h"
#include "sys/stub.h"

#include <stdbool.h>

#define LOG_MOST_SITES 8

/* A place in the C library that jumps to a stub. */
struct open_site {
    uint64_t call; /* the address of its system call instruction */
    const struct open_code *code;
};

struct open_log {
    struct open_log *next, **link;
    struct process *owner; /* which alone writes it; NULL once that has ended or run an exec */
    unsigned users;        /* how many processes have it mapped, as a forked child does */
    bool retired;          /* it is never switched on again */
    struct shared_log *shared;
    size_t taken;  /* bytes of entries that have been reported */
    uint64_t code; /* where the tracee has the stubs, and the log after them */
    struct open_site sites[LOG_MOST_SITES];
    unsigned site_count;
};

/* Makes a log of an empty file, with one user, at the head of `list`. NULL on failure. */
struct open_log *open_log_create(struct open_log **list, int fd);

/* One more process has it mapped, and one fewer. Both switch it off, and take NULL. */
struct open_log *open_log_share(struct open_log *log);
void open_log_release(struct open_log *log, const struct process *user);

void open_log_switch(struct open_log *log, bool on);
void open_log_retire(struct open_log *log);
bool open_log_is_intact(const struct open_log *log);

#endif
