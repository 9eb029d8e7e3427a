/* Messages as log records. */
#ifndef OTLP_LOGS_H
#define OTLP_LOGS_H

#include "trace_context.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/buffer.h>

/* Each adds the fields of one record. A `time_ns` of 0 is unknown. */
void logs_write(const struct trace_context *context, struct tw_buffer *out,
                const struct tw_message *message, int64_t time_ns, bool with_env);
void logs_write_loss(const struct trace_context *context, struct tw_buffer *out, int64_t count,
                     const char *reason);

#endif
