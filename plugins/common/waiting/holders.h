/* Finds the process that holds a lock, or the other end of a pipe or a socket. */
#ifndef WAITING_HOLDERS_H
#define WAITING_HOLDERS_H

#include "procfs.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/intern.h>

enum hold { HOLDS_READ_END, HOLDS_WRITE_END, HOLDS_LOCK };

struct open_file {
    pid_t process; /* as /proc numbers it */
    int fd;
    uint32_t previous; /* of the same name, from 1 */
};

/* The descriptors of all processes that we may see, read on first use. Zero all but `procfs`. */
struct holders {
    struct procfs *procfs;
    struct tw_intern names;
    TW_ARRAY(uint32_t) last_by_name;
    TW_ARRAY(struct open_file) files;
    bool is_read;
};

void holders_finish(struct holders *holders);

/*
 * The process other than `waiter` that holds the file of that name in that way; 0 if none is known.
 * Children inherit descriptors, so it is the oldest for a lock, and the youngest for the rest.
 */
pid_t holders_find(struct holders *holders, const char *name, enum hold hold, pid_t waiter);

#endif
