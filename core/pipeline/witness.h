/*
 * A signal sent to our process group has reached the command already; one sent to us alone must be
 * passed on. Nothing in the signal tells which. The witness is an idle process in the same group
 * that keeps its signals pending, and so can.
 */
#ifndef TW_WITNESS_H
#define TW_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; /* 0 if there is none */
    int socket;
};

/* Call it with the signals blocked, before any thread exists. A failure leaves none. */
void witness_start(struct witness *witness);

/* Whether it got that signal too. Without a witness, the answer is `guess`. */
bool witness_saw(struct witness *witness, int signal_number, bool guess);

void witness_stop(struct witness *witness);

#endif
