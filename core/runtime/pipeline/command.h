/* The traced command's process: forked early, parked, and then released to exec. */
#ifndef TW_COMMAND_H
#define TW_COMMAND_H

#include "runtime/pipeline/pipeline.h"

#include <limits.h>
#include <signal.h>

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

/* Searches PATH as execvp does. Returns 0, or the positive errno that the exec would give. */
int command_find_program(const char *name, char path[PATH_MAX]);

/* Returns 0 once it is parked. Else the exit status for the failure, with the error set. */
int command_spawn(struct command *command, struct tw_pipeline *pipeline,
                  const struct inheritance *inheritance);

/*
 * Closes our copies of the pipes and sockets that it has inherited, so that their other ends notice
 * when it closes its own. Standard error stays, and so do pipes above it that may be read.
 */
void command_close_pipes(bool keeps_standard_output);

void command_release(struct command *command);

enum exec_state { EXEC_PENDING, EXEC_DONE, EXEC_FAILED };

/* How its exec has gone, once it is released. The gate becomes readable when that is known. */
enum exec_state command_exec_state(const struct command *command);

/* Once it has ended: true, with the error set, if that was because its exec failed. */
bool command_exec_failed(struct command *command, struct tw_pipeline *pipeline);

/* A command that is still parked exits when this closes its gate. */
void command_finish(struct command *command);

#endif
