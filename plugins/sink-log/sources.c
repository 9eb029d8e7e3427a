#include "sources.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/source.h>

#include <errno.h>
#include <stdlib.h>
#include <time.h>

/* An exec is printed once its result is known, so times can step back over midnight. */
#define MAX_STEP_BACK_NS (60 * TW_SECOND)

struct source {
    const struct tw_message *start;
    bool has_first_time;
    int64_t first_time_ns;
};

static void source_destroy(struct source *source)
{
    if (source)
        tw_message_unref(source->start);
    free(source);
}

void sources_finish(struct sources *sources)
{
    struct source *source;

    for (size_t cursor = 0; (source = tw_idmap_next_ptr(&sources->by_number, &cursor, NULL));)
        source_destroy(source);
    tw_idmap_finish(&sources->by_number);
}

int sources_add(struct sources *sources, const struct tw_message *start)
{
    struct source *source = calloc(1, sizeof(*source));

    source_destroy(tw_idmap_remove_ptr(&sources->by_number, tw_message_source(start)));
    if (!source || tw_idmap_put_ptr(&sources->by_number, tw_message_source(start), source) < 0) {
        free(source);
        return -ENOMEM;
    }
    source->start = tw_message_ref(start);
    return 0;
}

const struct tw_message *sources_start_of(const struct sources *sources,
                                          const struct tw_message *message)
{
    const struct source *source = tw_idmap_get_ptr(&sources->by_number, tw_message_source(message));

    return source ? source->start : NULL;
}

static bool read_wall_offset(const struct source *source, int64_t *offset_ns)
{
    return tw_value_int(tw_message_get(source->start, TW_FIELD_WALL_OFFSET_NS), offset_ns) == TW_OK;
}

static bool share_clock(const struct source *one, const struct source *other)
{
    struct tw_source_clock clock = tw_source_clock_of(one->start);
    struct tw_source_clock other_clock = tw_source_clock_of(other->start);

    return tw_source_clocks_same(&clock, &other_clock);
}

static void set_first_time(struct sources *sources, struct source *source, int64_t time_ns)
{
    const struct source *other;

    for (size_t cursor = 0; (other = tw_idmap_next_ptr(&sources->by_number, &cursor, NULL));) {
        if (other->has_first_time && share_clock(source, other))
            time_ns = other->first_time_ns;
    }
    source->first_time_ns = time_ns;
    source->has_first_time = true;
}

static bool read_wall_time(const struct source *source, const struct tw_message *message,
                           int64_t *wall_ns)
{
    int64_t time_ns;

    return source && tw_message_time(message, &time_ns) == TW_OK &&
           read_wall_offset(source, wall_ns) &&
           !__builtin_add_overflow(time_ns, *wall_ns, wall_ns) && *wall_ns >= 0;
}

static int64_t start_of_day(struct tm day, int days_later)
{
    int64_t start_ns;

    day = (struct tm){.tm_year = day.tm_year,
                      .tm_mon = day.tm_mon,
                      .tm_mday = day.tm_mday + days_later,
                      .tm_isdst = -1};
    return __builtin_mul_overflow(mktime(&day), TW_SECOND, &start_ns) ? INT64_MAX : start_ns;
}

bool sources_enter_day(struct sources *sources, const struct tw_message *message)
{
    const struct source *source = tw_idmap_get_ptr(&sources->by_number, tw_message_source(message));
    struct date *date = &sources->date;
    int64_t wall_ns;
    struct tm day;

    if (!read_wall_time(source, message, &wall_ns) ||
        (wall_ns >= date->start_ns - MAX_STEP_BACK_NS && wall_ns < date->end_ns) ||
        !localtime_r(&(time_t){(time_t)(wall_ns / TW_SECOND)}, &day))
        return false;
    sources->spans_days = *date->text;
    *date = (struct date){.start_ns = start_of_day(day, 0), .end_ns = start_of_day(day, 1)};
    strftime(date->text, sizeof(date->text), "%F", &day);
    return sources->spans_days;
}

struct line_time sources_time(struct sources *sources, const struct tw_message *message,
                              enum time_format format)
{
    struct source *source = tw_idmap_get_ptr(&sources->by_number, tw_message_source(message));
    struct line_time time = {0};
    int64_t wall_ns;

    time.is_known = tw_message_time(message, &time.ns) == TW_OK;
    if (!source || !time.is_known)
        return time;
    if ((format == TIME_WALL || format == TIME_ISO) && read_wall_time(source, message, &wall_ns)) {
        time.ns = wall_ns;
        time.form = format == TIME_ISO    ? TIME_AS_ISO
                    : sources->spans_days ? TIME_AS_DATE
                                          : TIME_AS_TIME_OF_DAY;
    }
    if (format == TIME_RELATIVE) {
        if (!source->has_first_time)
            set_first_time(sources, source, time.ns);
        time.ns = (int64_t)((uint64_t)time.ns - (uint64_t)source->first_time_ns);
    }
    return time;
}
