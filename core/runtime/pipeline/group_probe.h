/*
 * A signal sent to our process group has reached the command already; one sent to us alone must be
 * passed on. Nothing in the signal tells which. The probe is an idle process in the same group
 * that keeps its signals pending, and so can.
 */
#ifndef TW_GROUP_PROBE_H
#define TW_GROUP_PROBE_H

#include <stdbool.h>
#include <sys/types.h>

struct group_probe {
    pid_t pid; /* 0 if there is none */
    int socket;
};

/* Call it with the signals blocked, before any thread exists. A failure leaves none. */
void group_probe_start(struct group_probe *probe);

/* Whether it got that signal too. Without a probe, the answer is `guess`. */
bool group_probe_saw(struct group_probe *probe, int signal_number, bool guess);

void group_probe_stop(struct group_probe *probe);

#endif
