#include "sources.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <stdlib.h>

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

/* A clock of the same name is another clock after a reboot, which shows in the time of day. */
static bool share_clock(const struct source *one, const struct source *other)
{
    const char *name, *other_name;
    int64_t offset_ns, other_ns;

    if (tw_value_bytes(tw_message_get(one->start, TW_FIELD_CLOCK), &name, NULL) != TW_OK ||
        tw_value_bytes(tw_message_get(other->start, TW_FIELD_CLOCK), &other_name, NULL) != TW_OK ||
        strcmp(name, other_name) != 0)
        return false;
    if (!read_wall_offset(one, &offset_ns) || !read_wall_offset(other, &other_ns))
        return true;
    return !__builtin_sub_overflow(offset_ns, other_ns, &offset_ns) && offset_ns > -TW_SECOND &&
           offset_ns < TW_SECOND;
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

struct line_time sources_time(struct sources *sources, const struct tw_message *message,
                              enum time_format format)
{
    struct source *source = tw_idmap_get_ptr(&sources->by_number, tw_message_source(message));
    struct line_time time = {0};
    int64_t wall_ns;

    time.is_known = tw_message_time(message, &time.ns) == TW_OK;
    if (!source || !time.is_known)
        return time;
    if (format == TIME_WALL && read_wall_offset(source, &wall_ns) &&
        !__builtin_add_overflow(time.ns, wall_ns, &wall_ns) && wall_ns >= 0)
        return (struct line_time){.ns = wall_ns, .is_known = true, .is_wall = true};
    if (format == TIME_RELATIVE) {
        if (!source->has_first_time)
            set_first_time(sources, source, time.ns);
        time.ns = (int64_t)((uint64_t)time.ns - (uint64_t)source->first_time_ns);
    }
    return time;
}
