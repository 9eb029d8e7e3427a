/* Blocking writes that another thread can see to be stuck, and end. */
#ifndef TW_STALL_H
#define TW_STALL_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* One for each thread that writes. To end a write, set give_up and send that thread a signal. */
struct stall {
    _Atomic int64_t since; /* when the write in progress last moved a byte; 0 if there is none */
    atomic_bool give_up;
};

/* Writes all the bytes. Returns 0 or a negative errno: -ETIMEDOUT if it was given up. */
int stall_write(struct stall *stall, int fd, const char *data, size_t size);

#endif
