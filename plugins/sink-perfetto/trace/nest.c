#include "trace/nest.h"

#include "trace/annotate.h"
#include "trace/schema.h"

void nest_finish(struct nest *nest)
{
    TW_ARRAY_FINISH(&nest->frames);
}

static int64_t nest_advance(struct nest *nest, int64_t time)
{
    if (nest->time < time)
        nest->time = time;
    return nest->time;
}

int nest_push(struct nest *nest, struct writer *writer, int64_t depth, int64_t time)
{
    if (nest->frames.count == NEST_LIMIT)
        return -E2BIG;
    if (TW_ARRAY_ADD(&nest->frames, (struct frame){depth, nest_advance(nest, time)}) < 0) {
        writer->failed = true;
        return -ENOMEM;
    }
    writer_open_event(writer, EVENT_SLICE_BEGIN, nest->track, nest->time);
    return 0;
}

void nest_pop(struct nest *nest, struct writer *writer, int64_t time)
{
    nest->frames.count--;
    writer_open_event(writer, EVENT_SLICE_END, nest->track, nest_advance(nest, time));
}

void nest_unwind(struct nest *nest, struct writer *writer, int64_t depth, int64_t time,
                 const char *why)
{
    while (nest->frames.count > 0 && nest->frames.items[nest->frames.count - 1].depth >= depth) {
        nest_pop(nest, writer, time);
        annotate_string(writer, "ended", why);
        writer_close(writer);
    }
}
