/* What follows a line's header: tells which kind of record it is, and sends that. */
#ifndef FTRACE_TEXT_EVENT_BODY_H
#define FTRACE_TEXT_EVENT_BODY_H

#include "text/event/graph.h"
#include "text/payload/cutter.h"

enum body_kind {
    BODY_EVENT,         /* name: payload */
    BODY_SYSCALL_ENTER, /* sys_name(payload) */
    BODY_SYSCALL_EXIT,  /* sys_name -> payload */
    BODY_MARKER,        /* address: payload, where the payload may span lines */
    BODY_STACK,         /* the payload is a line for each frame */
    BODY_FUNCTION,      /* address <-payload */
    BODY_TRACER,        /* the payload is a line that tracer_line.h reads */
    BODY_GRAPH,         /* trace-cmd's funcgraph_entry: and funcgraph_exit: */
};

struct body {
    enum body_kind kind;
    struct span name;    /* of an event or a system call */
    const char *record;  /* the name of an event that is printed without one */
    struct span address; /* empty if it is not printed */
    struct span payload;
    struct span arguments; /* of a function, if they are printed */
    struct span repeats;   /* what follows "(repeats: " after a function */
};

/* A bare name is a call only for the function tracer, and otherwise a line that was cut short. */
bool body_parse(struct span text, bool bare_is_function, struct body *body);

struct body_sender {
    struct emitter *emitter;
    const struct format_set *formats;
    struct cutter cutter;
    struct graph graph;
    bool warned_formatless;
};

int body_sender_init(struct body_sender *sender, struct emitter *emitter,
                     const struct format_set *formats);
void body_sender_finish(struct body_sender *sender);

/* Sends the record, which is on that line. Returns 0 or a negative errno. */
int body_send(struct body_sender *sender, const struct trace_header *header,
              const struct body *body, uint64_t line);

/* The same, but returns 1 and sends nothing if it is an event that further lines may complete. */
int body_send_if_whole(struct body_sender *sender, const struct trace_header *header,
                       const struct body *body, uint64_t line);

#endif
