/* What each source said of itself: the starting state, and how to read its times. */
#ifndef SINK_LOG_SOURCES_H
#define SINK_LOG_SOURCES_H

#include "line.h"

#include <tracewire/message.h>
#include <tracewire/sdk/base/idmap.h>

enum time_format { TIME_RELATIVE, TIME_WALL, TIME_CLOCK, TIME_ISO };

/* A local day. */
struct date {
    int64_t start_ns, end_ns; /* since 1970 */
    char text[16];
};

/* All zeros is empty. */
struct sources {
    struct tw_idmap by_number;
    struct date date; /* of the latest line */
    bool spans_days;
};

void sources_finish(struct sources *sources);

/* Keeps a TW_STREAM_SOURCE message. Returns 0 or -ENOMEM. */
int sources_add(struct sources *sources, const struct tw_message *start);

/* The TW_STREAM_SOURCE message of a message's source, or NULL. */
const struct tw_message *sources_start_of(const struct sources *sources,
                                          const struct tw_message *message);

/*
 * A message's time in that format. A relative time counts from the first that was asked for, among
 * all the sources that read the same clock.
 */
struct line_time sources_time(struct sources *sources, const struct tw_message *message,
                              enum time_format format);

/* Makes the message's day the present one. Returns whether another was that before. */
bool sources_enter_day(struct sources *sources, const struct tw_message *message);

#endif
