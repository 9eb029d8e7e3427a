/* What --failed keeps of each process until its exit says whether to print it. */
#ifndef SINK_LOG_FAILURES_H
#define SINK_LOG_FAILURES_H

#include <tracewire/message.h>
#include <tracewire/sdk/base/idmap.h>

/* All zeros is empty. */
struct failures {
    struct tw_idmap attempts; /* by process: the failed exec since its last successful one */
    struct tw_idmap outputs;  /* by process: the output of its present program */
    uint64_t unknown;         /* programs that ended in a way that their source does not know */
};

/* What was kept of one process. Either may be NULL. */
struct failure {
    const struct tw_message *attempt;
    const struct tw_message *output;
};

void failures_finish(struct failures *failures);

/* Takes an exec or a stderr or stdout event. Returns 0 or -ENOMEM. */
int failures_add(struct failures *failures, const struct tw_message *event);

/* Hands over what was kept of the message's process. The caller finishes it. */
struct failure failures_take(struct failures *failures, const struct tw_message *message);
void failure_finish(struct failure *failure);

#endif
