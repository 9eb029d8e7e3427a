/* The arguments of the writer's open event. What is not plain data says so in its text. */
#ifndef PERFETTO_ANNOTATE_H
#define PERFETTO_ANNOTATE_H

#include "trace/writer.h"

#include <tracewire/message.h>

void annotate_int(struct writer *writer, const char *name, int64_t number);
void annotate_string(struct writer *writer, const char *name, const char *string);

/* Adds a value with all that it holds; nothing if it was not collected. */
void annotate_value(struct writer *writer, const char *name, const struct tw_value *value);

/* Adds a list of texts that each end in a NUL, and a count of `more` if that is not 0. */
void annotate_texts(struct writer *writer, const char *name, const struct tw_buffer *texts,
                    uint64_t more);

/* Adds each item of a map under its own key. */
void annotate_items(struct writer *writer, const struct tw_value *map);

/* Adds a trace event's fields, their labels, and where it happened. */
void annotate_trace_event(struct writer *writer, const struct tw_message *event);

/* Adds all that is known of an exec, and of the exit that ended it. */
void annotate_exec(struct writer *writer, const struct tw_message *exec);
void annotate_exit(struct writer *writer, const struct tw_message *exit);

#endif
