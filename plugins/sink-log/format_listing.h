/* Lists a trace event's format: its fields in columns, and its print fmt. */
#ifndef SINK_LOG_FORMAT_LISTING_H
#define SINK_LOG_FORMAT_LISTING_H

#include "line.h"

#include <tracewire/message.h>

/* Adds several lines, each between `prefix` and a newline. */
void format_listing_add(struct line *line, const struct tw_message *format, const char *prefix);

#endif
