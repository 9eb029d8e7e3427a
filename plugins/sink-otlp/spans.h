/* Execs as spans. A span can be sent only once it has ended, so it is kept until its process exits.
 */
#ifndef OTLP_SPANS_H
#define OTLP_SPANS_H

#include "trace_context.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/idmap.h>

/* Set the first five members, and leave the rest zero. */
struct spans {
    const struct trace_context *context;
    void (*send)(void *owner, const struct tw_buffer *record);
    void *owner;
    bool with_env;
    bool trace_per_root; /* each exec without a parent starts a trace of its own */

    struct tw_idmap open; /* by exec id */
    size_t open_bytes;
    struct tw_idmap ended[2]; /* the roots of recently sent spans, whose children may still come */
    int64_t last_ns;
};

/* Takes any message, with its time since 1970. Returns 0 or -ENOMEM. */
int spans_add(struct spans *spans, const struct tw_message *message, int64_t time_ns);

/* Sends the spans that are still open, marked as unfinished, and frees all. */
void spans_finish(struct spans *spans);

/* Adds the fields of a span that tells of a loss. Each needs a `serial` of its own. */
void spans_write_loss(const struct trace_context *context, struct tw_buffer *out, int64_t count,
                      const char *reason, uint64_t serial);

/* A start, a heartbeat or a stop. It shares the serial numbers of losses. */
void spans_write_trail_record(const struct trace_context *context, struct tw_buffer *out,
                              const struct tw_message *record, int64_t time_ns, uint64_t serial);

#endif
