/* The track of what the trace says about itself: loss, warnings and errors. */
#ifndef PERFETTO_NOTICES_H
#define PERFETTO_NOTICES_H

#include "trace/writer.h"

#include <tracewire/message.h>

#define NOTICES_EARLY_LIMIT 256

/* All zeros but `writer` is empty. */
struct notices {
    struct writer *writer;
    uint64_t track;
    /* Those without a time that came before any time. At 0 they would stretch the timeline. */
    const struct tw_message *early[NOTICES_EARLY_LIMIT];
    size_t early_count;
};

void notices_finish(struct notices *notices);

/* Marks a message, or a remark of the sink's own about a source. */
void notices_add(struct notices *notices, const struct tw_message *message, int64_t time);
void notices_remark(struct notices *notices, uint32_t source, const char *text, int64_t time);

/* Keeps a message until there is a time to put it at; puts those that were kept at that time. */
void notices_defer(struct notices *notices, const struct tw_message *message);
void notices_add_deferred(struct notices *notices, int64_t time);

#endif
