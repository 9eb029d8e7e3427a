/* Counts every line, and reports the holes in a trace: lines that cannot be read, and loss. */
#ifndef FTRACE_TEXT_EVENT_ACCOUNT_H
#define FTRACE_TEXT_EVENT_ACCOUNT_H

#include "emit/emitter.h"
#include "text/line/notice_line.h"

/* What the banner of a tracer such as irqsoff says of the longest delay that it saw. */
struct worst_case {
    uint64_t us; /* 0 if there is no such banner */
    int32_t cpu, pid;
    char comm[32], started_at[128];
};

/* Starts zeroed, but for the emitter. */
struct account {
    struct emitter *emitter;
    uint64_t read;
    uint64_t continued;
    uint64_t skipped;
    uint64_t unparsed;

    bool started; /* a banner or an event has been seen */
    struct {
        uint64_t count;
        uint64_t first;
        uint64_t last;
    } preamble; /* what could not be read before that */
    uint64_t warnings;

    char tracer[32];
    struct worst_case worst;
    bool has_entries;
    uint64_t kept;
    uint64_t written;
    uint64_t announced_loss; /* what a banner has counted, and LOST lines may count again */
};

/* Call before an event's line is counted. */
void account_start(struct account *account);

/* Counts a line as unparsed, and warns. `why` completes "line 3 ...". */
void account_unparsed(struct account *account, uint64_t number, const char *why, struct span line);

/* These return 0 or a negative errno. */
int account_notice(struct account *account, const struct notice_line *notice);
int account_send_end(struct account *account);

#endif
