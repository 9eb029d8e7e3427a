#include "nest.h"

#include "annotate.h"
#include "schema.h"

#include <stdlib.h>

void nest_finish(struct nest *nest)
{
    free(nest->frames);
}

static int64_t nest_advance(struct nest *nest, int64_t time)
{
    if (nest->time < time)
        nest->time = time;
    return nest->time;
}

bool nest_push(struct nest *nest, struct writer *writer, int64_t depth, int64_t time)
{
    if (nest->count == NEST_LIMIT)
        return false;
    if (nest->count == nest->capacity) {
        uint32_t capacity = nest->capacity ? 2 * nest->capacity : 8;
        struct frame *grown = reallocarray(nest->frames, capacity, sizeof(*grown));

        if (!grown) {
            writer->failed = true;
            return false;
        }
        nest->frames = grown;
        nest->capacity = capacity;
    }
    nest->frames[nest->count++] = (struct frame){depth, nest_advance(nest, time)};
    writer_open_event(writer, EVENT_SLICE_BEGIN, nest->track, nest->time);
    return true;
}

void nest_pop(struct nest *nest, struct writer *writer, int64_t time)
{
    nest->count--;
    writer_open_event(writer, EVENT_SLICE_END, nest->track, nest_advance(nest, time));
}

void nest_unwind(struct nest *nest, struct writer *writer, int64_t depth, int64_t time,
                 const char *why)
{
    while (nest->count > 0 && nest->frames[nest->count - 1].depth >= depth) {
        nest_pop(nest, writer, time);
        annotate_string(writer, "ended", why);
        writer_close(writer);
    }
}
