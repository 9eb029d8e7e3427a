/* A record that is kept back because the lines after it may be part of it. */
#ifndef FTRACE_TEXT_EVENT_HELD_H
#define FTRACE_TEXT_EVENT_HELD_H

#include "text/event/account.h"
#include "text/event/body.h"

#include <tracewire/sdk/base/buffer.h>

enum held_kind {
    HELD_NOTHING,
    HELD_MARKER,  /* takes any line */
    HELD_STACK,   /* takes frames */
    HELD_COMMENT, /* function_graph's, up to its close */
    HELD_EVENT,   /* does not fit its format yet: a string in it may hold a newline */
};

/* Starts zeroed, but for the first two. */
struct held {
    struct body_sender *sender;
    struct account *account;
    enum held_kind kind;
    struct trace_header header;
    struct tw_buffer names; /* what the header points into */
    struct tw_buffer text;  /* the body, and each further line after a newline */
    uint64_t number;        /* of its first line */
    uint64_t further;
};

void held_finish(struct held *held);

/* These return 0 or a negative errno. Nothing may be held when another record comes. */
int held_keep(struct held *held, enum held_kind kind, const struct trace_header *header,
              struct span body, uint64_t number);

/* Sends the record, if there is one, and accounts for its further lines. */
int held_release(struct held *held);

/* Offers it a line that starts no record. Returns 1 if it took that, and else it is released. */
int held_offer(struct held *held, struct span line);

#endif
