#include "sources.h"

#include <tracewire/names.h>

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#define NS_PER_SECOND 1000000000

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
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the map keeps it, though it takes it as const */
    return 0;
}

const struct tw_message *sources_start_of(const struct sources *sources,
                                          const struct tw_message *message)
{
    const struct source *source = tw_idmap_get_ptr(&sources->by_number, tw_message_source(message));

    return source ? source->start : NULL;
}

/* False if the source does not say how its clock relates to the time of day. */
static bool add_wall_time(struct line *line, const struct source *source, int64_t time_ns)
{
    int64_t offset_ns, wall_ns;
    struct tm parts;

    if (tw_value_int(tw_message_get(source->start, TW_FIELD_WALL_OFFSET_NS), &offset_ns) != TW_OK ||
        __builtin_add_overflow(time_ns, offset_ns, &wall_ns) || wall_ns < 0)
        return false;

    time_t seconds = (time_t)(wall_ns / NS_PER_SECOND);
    if (!localtime_r(&seconds, &parts))
        return false;
    tw_buffer_printf(&line->text, "%02d:%02d:%02d.%06d", parts.tm_hour, parts.tm_min, parts.tm_sec,
                     (int)(wall_ns % NS_PER_SECOND / 1000));
    return true;
}

void sources_add_time(struct sources *sources, struct line *line, const struct tw_message *message,
                      enum time_format format)
{
    struct source *source = tw_idmap_get_ptr(&sources->by_number, tw_message_source(message));
    int64_t time_ns;

    if (tw_message_time(message, &time_ns) != TW_OK) {
        tw_buffer_add_char(&line->text, '?');
        return;
    }
    if (source && format == TIME_WALL && add_wall_time(line, source, time_ns))
        return;
    if (source && format == TIME_RELATIVE) {
        if (!source->has_first_time)
            source->first_time_ns = time_ns;
        source->has_first_time = true;
        time_ns = (int64_t)((uint64_t)time_ns - (uint64_t)source->first_time_ns);
    }
    line_add_seconds(line, time_ns, 3, false);
}
