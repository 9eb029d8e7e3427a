/* What a live process waits for, and who holds it, as /proc tells at this moment. */
#ifndef WAITING_WAITING_H
#define WAITING_WAITING_H

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/idmap.h>

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* Of a process's threads, and of the descriptors in one poll, the later kind says more. */
enum wait_kind {
    WAIT_UNKNOWN,
    WAIT_SLEEP,
    WAIT_SOCKET,
    WAIT_PIPE,
    WAIT_CHILD,
    WAIT_INPUT,
    WAIT_LOCK,
    WAIT_CPU,
};

struct wait {
    enum wait_kind on;
    pid_t holder; /* 0 if there is none, or it is unknown */
    bool is_stdin;
    char path[PATH_MAX]; /* or a socket's address; "" if there is none */
};

/* Returns whether the process is alive. */
bool waiting_read(pid_t pid, struct wait *wait);

/* The value of `on` in an event, such as "pipe". */
const char *waiting_kind_name(enum wait_kind kind);

/*
 * A backend's answer to TW_REQUEST_WAITING: an event for each live process among the keys of
 * `pids`, and then the state update.
 */
void waiting_answer(struct tw_host *host, struct tw_builder *builder,
                    const struct tw_message *request, const struct tw_idmap *pids);

#endif
