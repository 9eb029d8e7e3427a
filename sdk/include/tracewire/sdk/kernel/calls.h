/* Follows each task's stack through the records of the function_graph tracer. */
#ifndef TRACEWIRE_SDK_CALLS_H
#define TRACEWIRE_SDK_CALLS_H

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>
#include <tracewire/sdk/kernel/trace_event.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calls nested deeper than this are not timed. The kernel follows far fewer. */
#define TW_CALLS_MAX_DEPTH 256

struct tw_call_frame {
    uint32_t name;       /* in the pool of names; 0 if the call's entry is not in the trace */
    uint64_t callees_ns; /* the time of the calls that it has made */
};

/* A call that has returned. It is valid until the next call of a function here. */
struct tw_call {
    const struct tw_call_frame *callers; /* the outermost first */
    uint32_t depth;                      /* how many callers there are */
    uint32_t name;                       /* 0 if neither its entry nor its exit names it */
    uint64_t total_ns;
    uint64_t self_ns; /* the total, less that of the calls that it made */
    bool has_self;    /* false without its entry, since some of those calls may be missing too */
};

/* All zeros is a tracker that has seen nothing. */
struct tw_calls {
    struct tw_intern names;
    struct tw_idmap stacks;
    uint64_t untimed; /* exits that have no duration, or lie too deep */
};

void tw_calls_finish(struct tw_calls *calls);

/* Takes any event. Returns 1 if it ended a call, which is then in `call`; else 0 or -ENOMEM. */
int tw_calls_add(struct tw_calls *calls, const struct tw_trace_event *event, struct tw_call *call);

/* Drops the calls that are under way. Use it at a loss, which may have hidden their ends. */
void tw_calls_forget(struct tw_calls *calls);

/* Puts a function in the pool, by its name or else its address. Returns its number there, or 0. */
uint32_t tw_calls_name(struct tw_calls *calls, const struct tw_value *function);

#ifdef __cplusplus
}
#endif

#endif
