#include "runtime/sinks/rotation.h"

#include "flow/loss.h"
#include "runtime/sinks/sink.h"

#include <tracewire/sdk/base/clock.h>

#include <inttypes.h>

/* Old pieces are looked for at least this often. */
#define EXPIRY_INTERVAL (60 * TW_SECOND)

/* A source that has not ended. */
struct open_source {
    const struct tw_message *first;
    struct tw_source_clock clock;
};

struct rotation {
    struct piece piece;
    struct tw_builder *builder;
    TW_ARRAY(struct open_source) sources;
    bool is_continued; /* the sources that come now began in an earlier piece */
    int64_t latest;    /* the time of day of the latest record so far; 0 for none */
    int64_t expiry_due;

    /* Of this piece. */
    bool has_records;
    int64_t period_end; /* 0 for none */
    struct loss loss;
};

struct rotation *rotation_create(void)
{
    struct rotation *rotation = calloc(1, sizeof(*rotation));
    uint64_t name[2];

    if (!rotation || !(rotation->builder = tw_builder_create())) {
        free(rotation);
        return NULL;
    }
    arc4random_buf(name, sizeof(name));
    snprintf(rotation->piece.series, sizeof(rotation->piece.series), "%016" PRIx64 "%016" PRIx64,
             name[0], name[1]);
    rotation->piece.number = 1;
    return rotation;
}

void rotation_destroy(struct rotation *rotation)
{
    if (!rotation)
        return;
    for (size_t i = 0; i < rotation->sources.count; i++)
        tw_message_unref(rotation->sources.items[i].first);
    free(rotation->sources.items);
    tw_builder_destroy(rotation->builder);
    free(rotation);
}

static void write_built(struct sink *sink)
{
    struct tw_message *message = tw_build_finish(sink->rotation->builder);

    if (message)
        sink_write(sink, message);
    else if (sink->working)
        sink_finish(sink, -ENOMEM);
    tw_message_unref(message);
}

static void write_source(struct sink *sink, const struct tw_message *source, bool continued)
{
    struct rotation *rotation = sink->rotation;

    build_copy_without(rotation->builder, source,
                       (const char *[]){TW_FIELD_SERIES, TW_FIELD_PIECE, TW_FIELD_CONTINUED,
                                        TW_FIELD_EARLIER_UNTIL_NS, NULL});
    tw_build_string(rotation->builder, TW_FIELD_SERIES, rotation->piece.series);
    tw_build_uint(rotation->builder, TW_FIELD_PIECE, rotation->piece.number);
    if (continued || message_flag(source, TW_FIELD_CONTINUED))
        tw_build_bool(rotation->builder, TW_FIELD_CONTINUED, true);
    if (rotation->latest)
        tw_build_int(rotation->builder, TW_FIELD_EARLIER_UNTIL_NS, rotation->latest);
    write_built(sink);
}

static void end_piece(struct sink *sink)
{
    struct rotation *rotation = sink->rotation;
    struct tw_builder *builder = rotation->builder;

    for (size_t i = 0; i < rotation->sources.count; i++) {
        build_begin_beside(builder, TW_CLASS_STREAM, TW_STREAM_SOURCE_END,
                           rotation->sources.items[i].first);
        tw_build_bool(builder, TW_FIELD_CONTINUED, true);
        write_built(sink);
    }
    tw_build_begin(builder, TW_CLASS_STREAM, TW_STREAM_END);
    tw_build_int(builder, TW_FIELD_EXIT_STATUS, 0);
    loss_build(&rotation->loss, builder);
    tw_build_bool(builder, TW_FIELD_CONTINUED, true);
    write_built(sink);
}

static void count_piece(struct rotation *rotation)
{
    rotation->piece.number++;
    rotation->has_records = false;
    rotation->period_end = 0;
    rotation->loss = (struct loss){0};
}

void rotation_continue(struct rotation *rotation)
{
    count_piece(rotation);
    rotation->is_continued = true;
    rotation->expiry_due = 0;
}

static void rotate(struct sink *sink)
{
    struct rotation *rotation = sink->rotation;

    end_piece(sink);
    sink_restart(sink);
    count_piece(rotation);
    for (size_t i = 0; i < rotation->sources.count; i++)
        write_source(sink, rotation->sources.items[i].first, true);
    if (sink->working)
        sink_check(sink, output_flush(&sink->output));
}

static void forget_source(struct rotation *rotation, uint32_t number)
{
    uint32_t kept = 0;

    for (size_t i = 0; i < rotation->sources.count; i++) {
        if (rotation->sources.items[i].first->source == number)
            tw_message_unref(rotation->sources.items[i].first);
        else
            rotation->sources.items[kept++] = rotation->sources.items[i];
    }
    rotation->sources.count = kept;
}

static void write_about_stream(struct sink *sink, const struct tw_message *message)
{
    struct rotation *rotation = sink->rotation;

    if (strcmp(message->kind, TW_STREAM_SOURCE) == 0) {
        /* After a step of the clock, a new piece keeps the times in each piece in order. */
        if (sink->pieces && rotation->has_records && !rotation->sources.count &&
            run_backend(sink->run))
            rotate(sink);
        forget_source(rotation, message->source);
        sink_check(
            sink, TW_ARRAY_ADD(&rotation->sources, (struct open_source){tw_message_ref(message),
                                                                        source_clock_of(message)}));
        write_source(sink, message, rotation->is_continued);
    } else if (strcmp(message->kind, TW_STREAM_END) == 0 && rotation->piece.number > 1) {
        build_copy_without(rotation->builder, message, (const char *[]){TW_FIELD_LOST, NULL});
        loss_build(&rotation->loss, rotation->builder);
        write_built(sink);
    } else {
        if (strcmp(message->kind, TW_STREAM_SOURCE_END) == 0)
            forget_source(rotation, message->source);
        if (strcmp(message->kind, TW_STREAM_LOSS) == 0)
            loss_add_field(&rotation->loss, tw_message_get(message, TW_FIELD_COUNT));
        sink_write(sink, message);
    }
}

/* 0 if it has none. */
static int64_t time_of_day(const struct rotation *rotation, const struct tw_message *message)
{
    for (size_t i = 0; message->has_time && i < rotation->sources.count; i++) {
        const struct open_source *source = &rotation->sources.items[i];

        if (source->first->source == message->source)
            return source_clock_time_of_day(&source->clock, message->time_ns);
    }
    return 0;
}

/* A live trace is cut by the machine's clock, and a replay by the times in it. */
static void begin_piece_if_due(struct sink *sink, int64_t time)
{
    struct rotation *rotation = sink->rotation;
    int64_t every = sink->host->policy.rotate.every;
    uint64_t room = pieces_room(sink->pieces);

    if (every && run_backend(sink->run))
        time = tw_clock_now() + tw_clock_wall_offset();
    if (rotation->has_records && ((room && output_size(&sink->output) >= room) ||
                                  (rotation->period_end && time >= rotation->period_end)))
        rotate(sink);
    rotation->has_records = true;
    if (every && time > 0 && !rotation->period_end)
        rotation->period_end = pieces_period_end(every, time);
}

void rotation_write(struct sink *sink, const struct tw_message *message)
{
    struct rotation *rotation = sink->rotation;
    bool is_record = message->message_class != TW_CLASS_STREAM ||
                     strcmp(message->kind, TW_STREAM_HEARTBEAT) == 0;
    int64_t time = time_of_day(rotation, message);

    if (is_record && sink->pieces)
        begin_piece_if_due(sink, time);
    rotation->is_continued &= !is_record && strcmp(message->kind, TW_STREAM_SOURCE_END) != 0;
    if (is_record)
        sink_write(sink, message);
    else
        write_about_stream(sink, message);
    if (time > rotation->latest)
        rotation->latest = time;
}

int64_t rotation_review(struct sink *sink, bool now)
{
    struct rotation *rotation = sink->rotation;
    int64_t keep_for = sink->host->policy.rotate.keep_for, time, offset;
    bool is_live = run_backend(sink->run);

    if (!sink->pieces || !sink->working || !rotation->sources.count ||
        !(now || keep_for || rotation->period_end))
        return TW_NEVER;
    time = tw_clock_now();
    offset = tw_clock_wall_offset();
    if (now || (is_live && rotation->period_end && time + offset >= rotation->period_end))
        rotate(sink);
    if (keep_for && sink->working && (now || time >= rotation->expiry_due)) {
        sink_remove_expired(sink);
        rotation->expiry_due =
            time + (keep_for / 8 < EXPIRY_INTERVAL ? keep_for / 8 : EXPIRY_INTERVAL);
    }
    time = keep_for ? rotation->expiry_due : TW_NEVER;
    return is_live && rotation->period_end && rotation->period_end - offset < time
               ? rotation->period_end - offset
               : time;
}
