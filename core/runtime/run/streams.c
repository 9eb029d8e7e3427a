#include "runtime/run/streams.h"

/* A recording with more sources than this is damaged; the rest count as its first. */
#define MAX_STREAMS 4096

/* The trace begins with its first time, and is shared by all streams whose clocks compare. */
static void find_beginning(struct stream *stream, int64_t first_time)
{
    const struct run *run = stream->source->run;
    int64_t shift;

    for (size_t i = 0; i < run->streams.count && !stream->beginning.is_known; i++) {
        const struct stream *other = &run->streams.items[i];

        if (other->beginning.is_known &&
            tw_source_clocks_convert(&other->clock, &stream->clock, &shift))
            stream->beginning =
                (struct time_origin){true, time_since(shift, other->beginning.time_ns)};
    }
    if (!stream->beginning.is_known)
        stream->beginning = (struct time_origin){true, first_time};
}

void streams_stamp(struct stream *stream, struct tw_message *message)
{
    if (message->has_time && !stream->beginning.is_known)
        find_beginning(stream, message->time_ns);
    message->origin_ns = stream->beginning.time_ns;
    message->source = stream->number;
    message->input = stream->source->index;
}

struct stream *streams_find(const struct source *source, const struct tw_message *message)
{
    const struct run *run = source->run;

    for (size_t i = 0; i < run->streams.count; i++) {
        struct stream *stream = &run->streams.items[i];

        if (stream->source == source && !stream->is_past &&
            (!message->recorded || stream->origin == message->source ||
             run->streams.count == MAX_STREAMS))
            return stream;
    }
    return NULL;
}

/* Alone, a recording keeps its numbers. Else its first source has its place in the pipeline. */
struct stream *streams_add(struct source *source, const struct tw_message *first)
{
    struct run *run = source->run;
    struct stream stream = {.source = source,
                            .origin = first->recorded ? first->source : 0,
                            .number = source->index,
                            .linker = &source->linker};
    int result;

    if (tw_message_is(first, TW_CLASS_STREAM, TW_STREAM_SOURCE)) {
        stream.clock = source_clock_of(first);
        stream.piece = piece_of(first);
    }
    if (run->source_count == 1)
        stream.number = source->has_past_runs ? ++run->highest_stream : stream.origin;
    else if (source->has_stream)
        stream.number = run->source_count + run->extra_streams++;
    if (stream.number > run->highest_stream)
        run->highest_stream = stream.number;
    run_lock(run);
    result = TW_ARRAY_ADD(&run->streams, stream);
    run_unlock(run);
    if (result)
        return NULL;
    source->has_stream = true;
    return &run->streams.items[run->streams.count - 1];
}

void streams_leave_run(struct source *source)
{
    struct run *run = source->run;
    bool has_one = false;
    uint32_t kept = 0;

    run_lock(run);
    for (size_t i = 0; i < run->streams.count; i++) {
        struct stream stream = run->streams.items[i];

        /* One stays, as it knows when the trace began. */
        stream.is_past |= stream.source == source;
        if (stream.source != source || !has_one)
            run->streams.items[kept++] = stream;
        else
            tw_message_unref(stream.first);
        has_one |= stream.source == source;
    }
    run->streams.count = kept;
    run_unlock(run);
    source->has_past_runs = has_one;
    if (has_one)
        linker_restart(&source->linker, run->last_id, run->source_count == 1);
}

/* Makes the stream that a source message continues that source's. False if there is none. */
static bool continue_stream(struct source *source, const struct tw_message *message)
{
    struct piece piece = piece_of(message);
    struct run *run = source->run;

    for (size_t i = 0; i < run->streams.count; i++) {
        struct stream *stream = &run->streams.items[i];

        if (stream->ended || stream->origin != message->source ||
            !piece_is_before(&stream->piece, &piece))
            continue;
        run->is_excerpt |= !stream->awaits_piece || piece.number != stream->piece.number + 1;
        run_lock(run);
        stream->source = source;
        run_unlock(run);
        stream->piece = piece;
        stream->awaits_piece = false;
        source->has_stream = true;
        return true;
    }
    run->is_excerpt |= !source->follows_range;
    return false;
}

bool streams_absorb_seam(struct source *source, const struct tw_message *message)
{
    struct stream *stream;

    if (message->message_class != TW_CLASS_STREAM || !message->recorded ||
        !message_flag(message, TW_FIELD_CONTINUED))
        return false;
    if (strcmp(message->kind, TW_STREAM_SOURCE) == 0)
        return continue_stream(source, message);
    stream = streams_find(source, message);
    if (!stream || strcmp(message->kind, TW_STREAM_SOURCE_END) != 0)
        return false;
    stream->awaits_piece = true;
    return true;
}
