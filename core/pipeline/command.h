/* The traced command's process: forked early, parked, and then released to exec. */
#ifndef TW_COMMAND_H
#define TW_COMMAND_H

#include <signal.h>

#include "pipeline/pipeline.h"

/* What the process had before the core changed it, and the command gets back. */
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

struct command {
    pid_t pid;    /* 0 if there is none */
    int gate;     /* a socket to it */
    int terminal; /* lent by a sink, or -1 */
    bool has_own_session;
    int *setup_results; /* of each source's setup_command */
};

/* Fills closed standard descriptors until exec, so that no file of ours takes their number. */
void hold_standard_descriptors(void);

/* Returns 0 once it is parked. Else the exit status for the failure, with the error set. */
int command_spawn(struct command *command, struct tw_pipeline *pipeline,
                  const struct inheritance *inheritance);

void command_release(struct command *command);

/* Once it has ended: true, with the error set, if that was because its exec failed. */
bool command_exec_failed(struct command *command, struct tw_pipeline *pipeline);

/* A command that is still parked exits when this closes its gate. */
void command_finish(struct command *command);

#endif
