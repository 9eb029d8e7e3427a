/* The other end of a socket. */
#ifndef WAITING_PEERS_H
#define WAITING_PEERS_H

#include "procfs.h"

struct peer {
    char address[128]; /* "127.0.0.1:80" or a path; for a listener its own; "" if it has none */
    uint64_t inode;    /* 0 unless it is a socket on this machine */
};

/* `inode` is that of one of the task's sockets. */
struct peer peer_find(int task, uint64_t inode);

#endif
